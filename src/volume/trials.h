/* The `<output>_try` folder of a sweep: one slice per trial, a contact sheet and a page. */
#pragma once

#include "volume/trials/comparison.h"

typedef struct Trials Trials;

/* The files of an earlier sweep go when the first slice is added. `sweep` outlives the result. */
Trials *trials_open(const Settings *settings, const Sweep *sweep, Error *error) MUST_CHECK;

/* Writes the slice of the next trial. */
bool trials_add(Trials *trials, const TrialSlice *slice, const void *voxels, Error *error) MUST_CHECK;

/* After the last trial: writes the sheet and the page, and prints the scores to `stream` unless that is NULL. */
bool trials_finish(Trials *trials, FILE *stream, Error *error) MUST_CHECK;
void trials_close(Trials *trials);
