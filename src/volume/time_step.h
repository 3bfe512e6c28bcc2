/* One step of a time series: its views, and what its output folder holds. */
#pragma once

#include <stdio.h>

#include "base/findings.h"
#include "params/settings.h"
#include "volume/names.h"

typedef struct {
    Range views;   /* of the whole scan */
    bool left_out; /* input.exclude takes them all, so it gets no folder */
    bool complete;
    Status failure; /* of this process in it; else STATUS_OK */
    bool found[FINDING_CODES];
} TimeStep;

#define TIME_STEP_NAMES (&(const NamePattern){"t", 4, ""})

static inline FileName time_step_name(int step) {
    return numbered_name(TIME_STEP_NAMES, step);
}

/* As input.views takes them. */
typedef struct {
    char text[40];
} ViewsText;

static inline ViewsText time_step_views(const TimeStep *step) {
    const Range range = step->views;
    ViewsText views;
    const int length = snprintf(views.text, sizeof views.text, "%d:%d", range.start, range.stop);
    if (range.step > 1) snprintf(views.text + length, sizeof views.text - (size_t)length, ":%d", range.step);
    return views;
}
