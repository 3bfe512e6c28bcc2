/* Tables that say what becomes of another program's keys. Each key gets the first rule that fits it. */
#pragma once

#include "migration/translation.h"

typedef struct {
    const char *keys;    /* names between |, with wildcards */
    const char *values;  /* as for value_matches(); NULL fits any */
    const char *sets;    /* "key=value" between blanks. The value $ is the key's own, and $NAME is another key's */
    const char *idles;   /* other keys, which then have no effect */
    const char *remark;  /* why it is not carried, or with `sets`, not exactly */
    const char *refusal; /* what it asks for that recon lacks */
    bool no_effect;      /* on the volume */
} Rule;

#define NO_EFFECT .no_effect = true

typedef struct {
    const char *name, *value;
} Default;

/* Adds those that the file lacks. Both lists end with an empty row. */
void rules_add_defaults(Translation *translation, const Default *defaults);

/* To the keys that are not settled yet. One that rules name, but with other values, is refused. */
void rules_apply(Translation *translation, const Rule *rules);
