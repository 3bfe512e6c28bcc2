/* Scales each row of each view so that its open beam has a transmission of 1. */
#pragma once

#include "backend/backend.h"
#include "input/open_beam.h"

/* beam_level fills `levels`, which has one line for each row and a column for each view. beam_scale applies them. */
typedef struct {
    Extent extent;
    Planes in, levels, out;
    int width;
    const int *air_columns;
    int air_count; /* 0: the brighter border */
    bool integrals;
} BeamJob;

SHARED_INLINE Event beam_level_at(const BeamJob *job, int row, int line, int view) {
    const float *pixels = line_of(&job->in, row, view);
    float sum = 0;
    for (int i = 0; i < job->air_count; i++) sum += pixels[job->air_columns[i]];
    line_of(&job->levels, row, line)[view] =
        job->air_count ? sum / (float)job->air_count : brighter_border(pixels, job->width, job->integrals);
    return EVENT_NONE;
}

SHARED_INLINE Event beam_scale_at(const BeamJob *job, int row, int view, int column) {
    const float level = line_of(&job->levels, row, 0)[view], value = line_of(&job->in, row, view)[column];
    /* Borders this dark are no open beam, and dividing by them would only raise the noise. */
    line_of(&job->out, row, view)[column] = job->integrals ? value - level : level > 1e-3F ? value / level : value;
    return EVENT_NONE;
}

DECLARE_FORMULA(beam_level, BeamJob);
DECLARE_FORMULA(beam_scale, BeamJob);
