/* The mean of each square of pixels. */
#pragma once

#include "backend/backend.h"

typedef struct {
    Extent extent;
    Planes in, out;
    int binning;
} BinJob;

SHARED_INLINE Event bin_at(const BinJob *job, int row, int view, int column) {
    float sum = 0;
    for (int r = 0; r < job->binning; r++) {
        const float *pixels = line_of(&job->in, row * job->binning + r, view);
        for (int c = 0; c < job->binning; c++) sum += pixels[column * job->binning + c];
    }
    line_of(&job->out, row, view)[column] = sum / (float)(job->binning * job->binning);
    return EVENT_NONE;
}

DECLARE_FORMULA(bin, BinJob);
