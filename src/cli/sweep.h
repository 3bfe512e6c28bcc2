/* --sweep: one key, and the values to try. */
#pragma once

#include "base/heap.h"
#include "params/options.h"

enum { MAX_TRIALS = 1000, TRIAL_NAME_BYTES = 256 };

typedef struct {
    char *assignment;            /* section.key=value, with the value in its canonical form */
    char name[TRIAL_NAME_BYTES]; /* distinct, and safe as a file name */
} SweepTrial;

typedef struct {
    const Option *option;
    SweepTrial *trials;
    int count;
    Heap *heap; /* which holds the trials */
} Sweep;

/* Checks every value. */
bool sweep_parse(const char *text, Sweep *sweep, Heap *heap, Error *error) MUST_CHECK;
