/* --sweep: one key, and the values to try. */
#pragma once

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
} Sweep;

/* Checks every value. Call sweep_free() either way. */
bool sweep_parse(const char *text, Sweep *sweep, Error *error) MUST_CHECK;
void sweep_free(Sweep *sweep);
