/* Another program's keys on their way to recon's. The first failure is kept, and later calls carry on harmlessly, so
 * the code for each program needs no checks between its steps. */
#pragma once

#include "base/pool.h"
#include "base/span.h"
#include "migration/foreign_file.h"
#include "params/params.h"
#include "scan/scan.h"

typedef struct {
    ForeignFile file;
    const char *const *given; /* by --set: these win */
    int given_count;
    Override carried[MAX_OPTIONS]; /* by the number of recon's key */
    const char *remarks[2 * MAX_FOREIGN_KEYS];
    int remark_count;
    const char *idle;           /* the names of the keys that have no effect on the volume, or NULL */
    char start[MAX_PATH_BYTES]; /* of relative paths; "" is the working directory */
    char moved_from[MAX_PATH_BYTES], moved_to[MAX_PATH_BYTES]; /* the scan's folder, if it is no longer there */
    Settings settings;                                         /* as of the last translation_resolve() */
    Pool *pool;
    Scan *scan;     /* NULL if it cannot be opened */
    Error obstacle; /* why the result would not run, or STATUS_OK */
    Error error;    /* STATUS_OK until a failure */
} Translation;

static inline bool has_failed(const Translation *translation) {
    return translation->error.status != STATUS_OK;
}

/* Values as patterns: alternatives between |, in any case, with numbers in their shortest form. */
#define ON "1|y|yes|true"
#define OFF "0|n|no|false"
bool value_matches(const char *value, const char *pattern);

/* These settle a key and give its value, or `otherwise` if it is absent or empty. An unfit value is a failure. */
const char *take_text(Translation *translation, const char *name, const char *otherwise);
double take_number(Translation *translation, const char *name, double otherwise);
int take_integer(Translation *translation, const char *name, int otherwise, int least, int most);
bool take_switch(Translation *translation, const char *name, bool otherwise);

/* The same for a text that must be there. "" after a failure. */
const char *take_needed(Translation *translation, const char *name);

/* In these, `name` is the foreign key that is answered. carry() sets recon's `key`, or remarks that an earlier key has
 * set it otherwise, and then returns false. remark() goes on from "NAME = value", and refuse() gives the cause. */
bool carry(Translation *translation, const char *name, const char *key, const char *format, ...) PRINTF_LIKE(4);
void carry_number(Translation *translation, const char *name, const char *key, double value);
void remark(Translation *translation, const char *name, const char *format, ...) PRINTF_LIKE(3);
void refuse(Translation *translation, const char *name, const char *format, ...) PRINTF_LIKE(3);

/* Sets input.values, from whether flats are used and from the switch `logarithm`. */
void carry_pixel_values(Translation *translation, const char *logarithm, bool flats);

#define NOT_CARRIED "is not carried: "
#define NOT_EXACT "is not carried exactly: "

/* A string that lasts as long as the translation. "" after a failure. */
const char *translation_printf(Translation *translation, const char *format, ...) PRINTF_LIKE(2);

/* Fills `settings` from the keys that are carried so far, and those given. */
bool translation_resolve(Translation *translation);

/* Resolves the settings first. A scan that cannot be opened is an obstacle, and no failure. */
void translation_open_scan(Translation *translation);
