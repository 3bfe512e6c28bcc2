/* The automatic values that all steps of a time series share, from a sample of steps that no shard changes. */
#pragma once

#include "run/concurrent.h"
#include "run/step_examinations.h"

/* `series` has the settings and the input of all the views. The sampled steps print nothing, but a doubt of the centre
 * or the angles that all of them have is reported. They leave their `examinations`, whose work ahead begins as soon as
 * the axis is known. A dry run leaves what is measured on slices unknown. */
bool series_values_find(const Run *series, const TimeSteps *steps, Concurrency *concurrency,
                        StepExaminations *examinations, AutoValues *values, Error *error) MUST_CHECK;
