/* --sweep: one key or two, the values to try, and a trial for each combination of them. */
#pragma once

#include <string.h>

#include "base/heap.h"
#include "params/options.h"

enum { MAX_SWEPT_KEYS = 2, MAX_TRIALS = 1000, TRIAL_NAME_BYTES = 256 };

typedef struct {
    const Option *option;
    char **assignments; /* section.key=value, with the value in its canonical form */
    int count;
} SweepKey;

typedef struct {
    int values[MAX_SWEPT_KEYS];  /* per key, which of its values */
    char name[TRIAL_NAME_BYTES]; /* distinct, and safe as a file name */
} SweepTrial;

typedef struct {
    SweepKey keys[MAX_SWEPT_KEYS];
    int key_count;
    SweepTrial *trials; /* the first key's value changes fastest */
    int count;
} Sweep;

/* `texts` are those of each --sweep. Checks every value. */
bool sweep_parse(const char *const *texts, int key_count, Sweep *sweep, Heap *heap, Error *error) MUST_CHECK;

/* Whether the key's right value gives the sharpest slice. Most keys do not: they trade noise against detail. */
bool sweep_key_is_judged(const SweepKey *key);

/* Whether a key is the laminography angle, or one of a cone's distances or its central row. */
bool sweep_shapes_beam(const Sweep *sweep);

/* The trial with each key's middle value, if a key can change how the beam meets the detector; else -1. */
int sweep_trial_of_middle_beam(const Sweep *sweep);

static inline const char *sweep_value(const SweepKey *key, int value) {
    return strchr(key->assignments[value], '=') + 1;
}

static inline const char *sweep_assignment(const Sweep *sweep, int trial, int key) {
    return sweep->keys[key].assignments[sweep->trials[trial].values[key]];
}
