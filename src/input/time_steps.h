/* input.time_steps: which views make each step of a time series. */
#pragma once

#include "base/heap.h"
#include "scan/scan.h"
#include "volume/time_step.h"

typedef struct {
    TimeStep *list;
    int count;
    int *left_over; /* the views in use that make no whole step */
    int left_over_count;
} TimeSteps;

/* Cuts input.views, so that input.exclude moves no step. At least one step is not left out. */
bool time_steps_find(const InputSettings *input, const Scan *scan, TimeSteps *steps, Heap *heap,
                     Error *error) MUST_CHECK;

/* Makes the settings of a series those of one step alone, with its views and its folder. */
bool time_step_settings(const TimeSteps *steps, int number, Settings *settings, Error *error) MUST_CHECK;

/* Selects the views of the step that a sweep shows: the middle one. */
bool time_step_select_middle(const Scan *scan, bool announce, InputSettings *input, Error *error) MUST_CHECK;
