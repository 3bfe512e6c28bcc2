/* The automatic values that all steps of a time series share, from a sample of steps that no shard changes. */
#pragma once

#include "input/time_steps.h"
#include "run/concurrent.h"

/* `series` has the settings and the input of all the views. The sampled steps print nothing, but a doubt of the centre
 * or the angles that all of them have is reported. Their examinations go to `kept`, which has a place for each step. A
 * dry run leaves what is measured on slices unknown. Spare threads examine the first steps of `ahead`, for `kept`
 * alone: the cores have nothing else to do while a GPU starts. */
bool series_values_find(const Run *series, const TimeSteps *steps, Concurrency *concurrency, Span ahead,
                        KeptExamination *kept, AutoValues *values, Error *error) MUST_CHECK;
