/* The option table: all that is known about each key. Parsing, help, recon.ini and the manual follow from it. */
#pragma once

#include <stdio.h>

#include "params/settings.h"

/* Each names the type of the key's field in Settings. */
typedef enum {
    KEY_KEYWORD,  /* an enum, in the order of `keywords` */
    KEY_SWITCH,   /* bool */
    KEY_INTEGER,  /* int; any `keywords` are -1, -2 and so on */
    KEY_REAL,     /* double */
    KEY_INTERVAL, /* double[2], rising; its one keyword is NAN, INFINITY */
    KEY_TERMS,    /* double[2], of which the second is 0 unless given */
    KEY_XYZ,      /* double[3] */
    KEY_BYTES,    /* int64_t */
    KEY_RANGE,    /* Range */
    KEY_RANGES,   /* RangeList */
    KEY_DEVICES,  /* DeviceList */
    KEY_DATASET,  /* char[MAX_PATH_BYTES], a path within an HDF5 file */
    KEY_PATH,     /* char[MAX_PATH_BYTES] */
    KEY_LOCATION, /* Location */
    KEY_TYPES
} KeyType;

enum {
    ABOVE_LEAST = 1 << 0, /* `least` itself is refused */
    ONLY_ODD = 1 << 1,
    NO_STEP = 1 << 2,
    TAKES_MIDDLE = 1 << 3,
    TAKES_NONE = 1 << 4,
    TAKES_ONE_FOR_ALL = 1 << 5,
    TAKES_NAMES = 1 << 6, /* {name} and {parent} */
    NOT_IN_RESULT = 1 << 7,
    NOT_SWEPT = 1 << 8,
    TAKES_AUTO_ITEM = 1 << 9,
    FACT_OF_SCAN = 1 << 10, /* worth stating whether or not it is used */
};

/* When a key has any effect. */
typedef struct {
    bool (*holds)(const Settings *settings);
    const char *text;
} Condition;

typedef struct {
    const char *name; /* section.key */
    size_t offset;
    KeyType type;
    const char *initial; /* the default, as it would be typed; "" is not given */
    const char *meaning;
    const char *example;         /* for config/recon.ini, where the default cannot be written there */
    const char *const *keywords; /* ends with NULL */
    const char *unset;           /* the word, such as "auto", that leaves the field NAN, 0 or empty */
    double least, most;
    int flags;
    const Condition *condition;
} Option;

enum { MAX_OPTIONS = 256 };
extern const Option OPTIONS[];
extern const int OPTION_COUNT;

static inline void *option_field(const Option *option, const Settings *settings) {
    return (char *)settings + option->offset;
}

static inline bool option_is_text(const Option *option) {
    return option->type == KEY_DATASET || option->type == KEY_PATH || option->type == KEY_LOCATION;
}

/* The name without its section. */
const char *option_short_name(const Option *option);

int option_section_length(const Option *option);
bool option_starts_section(const Option *option);
bool option_in_section(const Option *option, const char *section);

/* `name` is "section.key", or a key of `section` (may be ""). NULL comes with any similar name in `error`. */
const Option *option_find(const char *section, const char *name, Error *error) MUST_CHECK;
bool option_check_section(const char *section, Error *error) MUST_CHECK;

/* The option of "section.key=value", and where its value starts. */
const Option *option_of_assignment(const char *assignment, const char **value, Error *error) MUST_CHECK;
