/* The examinations of a series' time steps that are made before those steps run: of the candidates for the series'
 * values, and of the first steps, for which the cores have time while a GPU starts. */
#pragma once

#include "input/time_steps.h"
#include "run/destination.h"

typedef struct StepExaminations StepExaminations;

/* `own` are the steps that this process will run, in order and `at_once` at a time. */
StepExaminations *step_examinations_create(const TimeSteps *steps, Span own, int at_once, Error *error);

/* Waits for those under way. Takes NULL too. */
void step_examinations_destroy(StepExaminations *all);

/* Begins to examine the first unclaimed steps of `own` in the background, with the input, settings and axis of `model`,
 * which is copied. Call it at most once. It prints nothing, and a step that fails here fails again in its own run. */
void step_examinations_work_ahead(StepExaminations *all, const Run *model);

/* The step's place, which only the caller uses from now on. Waits if the step is being examined ahead. */
KeptExamination *step_examinations_claim(StepExaminations *all, int step);

/* An alignment examines twice, and is not worth the bookkeeping. */
static inline bool keeps_examinations(const Settings *settings) {
    return settings->input.checks && !settings->geometry.align;
}
