/* From parameter files and overrides to Settings, and back to text. */
#pragma once

#include <stdio.h>

#include "params/ini.h"
#include "params/options.h"

/* One SECTION.KEY=VALUE from outside a parameter file. The value has no quotes or comment; empty, it restores the
 * default. */
typedef struct {
    const char *assignment;
    const char *origin; /* for messages: "--set", "scans.txt:3" */
    const char *folder; /* where its relative paths start; NULL for the working directory */
} Override;

/* Every key at its default. output.path stays empty until params_resolve() knows the input. */
void params_defaults(Settings *settings);

/* Defaults, then `file` (may be NULL), then the overrides in order, then the checks between keys. STATUS_USAGE. */
bool params_load(const char *file, const Override *overrides, int override_count, Settings *settings,
                 Error *error) MUST_CHECK;

/* The same for a file that is already read (may be NULL), so that many runs share one reading of it. */
bool params_resolve(const IniFile *file, const Override *overrides, int override_count, Settings *settings,
                    Error *error) MUST_CHECK;

/* The rules between keys. On failure, `culprit` points at the field of the key whose place the message should name. */
bool checks_between_keys(const Settings *settings, const void **culprit, Error *error) MUST_CHECK;

/* Warns of each key that was changed from its default to no effect, such as denoise.tv_weight with no TV. */
void params_warn_of_idle_keys(const Settings *settings);

/* The keys by number, as "section.key", with canonical values: equal settings give equal text, which reads back
 * to the same bits. A key that is not given has the text "". The caller frees the value. */
int params_key_count(void);
const char *params_key_name(int key);
char *params_key_value(const Settings *settings, int key, Error *error) MUST_CHECK;

/* Whether all keys of a section are equal. Without memory to compare them, they are not. */
bool params_same_section(const Settings *a, const Settings *b, const char *section);

/* False for the run keys, output.path, output.overwrite and output.sync, and for a key that `settings` leaves
 * without effect (denoise.tv_weight with no TV, say). */
bool params_key_shapes_result(const Settings *settings, int key);

/* The text of recon.ini: the keys that shape the result, and `output.path = .`. The caller frees it. */
char *params_format(const Settings *settings, Error *error) MUST_CHECK;

/* What a key means, what it takes and when it is used, in lines that each start with `indent`. */
void params_print_meaning(const Option *option, const char *indent, FILE *stream);

/* Every key with its values, default and meaning, for --help. */
void params_print_help(FILE *stream);
