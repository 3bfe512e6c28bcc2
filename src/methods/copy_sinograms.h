/* A copy of a rectangle, in which each line is the mean of `binning` lines. */
#pragma once

#include "backend/backend.h"

typedef struct {
    Extent extent;
    Planes in, out;
    int first_line, first_column; /* the rectangle's corner, in binned lines */
    int binning;
} CopyJob;

SHARED_INLINE Event copy_at(const CopyJob *job, int plane, int line, int column) {
    const float *in = line_of(&job->in, plane, (job->first_line + line) * job->binning) + job->first_column + column;
    float sum = in[0];
    for (int i = 1; i < job->binning; i++) sum += in[i * job->in.line_stride];
    line_of(&job->out, plane, line)[column] = sum / (float)job->binning;
    return EVENT_NONE;
}

DECLARE_FORMULA(copy, CopyJob);
