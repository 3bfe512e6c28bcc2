/* rings = wavelet: subtracts what varies slowly with the angle and is narrow across the columns. That includes the edge
 * of a body where its track turns, so these formulas hold it to what a stripe can be. */
#pragma once

#include "operators/rings/narrow.h"

/* The stripes' usual height is measured over this many columns. */
enum { SCATTER_COLUMNS = 31 };

typedef struct {
    Extent extent;                  /* one line of each sinogram */
    Planes levels, narrow, details; /* as in NarrowJob, and the wavelet details of the levels */
    Planes scratch, scatter;        /* `lines` lines; one line */
    int lines, width;
} WaveletJob;

/* Independent stripes of deviation s have second differences of deviation sqrt(6) s, and so of median size 1.65 s. */
SHARED_INLINE Event stripe_scatter_at(const WaveletJob *job, int row, int line, int column) {
    const int left = max_int(column - 1, 0), right = min_int(column + 1, job->extent.columns - 1);
    for (int i = 0; i < job->lines; i++) {
        const float *level = line_of(&job->levels, row, i);
        line_of(&job->scratch, row, i)[column] = fabsf(level[left] - 2 * level[column] + level[right]) / 1.65F;
    }
    line_of(&job->scatter, row, line)[column] = column_median(&job->scratch, row, job->lines, column);
    return EVENT_NONE;
}

/* A detail may exceed the height by which its column stands out by the deviation of the stripes around it. That height
 * counts up to three times its median over the scan: a stripe drifts, but a track only passes. */
SHARED_INLINE Event bound_details_at(const WaveletJob *job, int row, int line, int column) {
    const int columns = job->extent.columns;
    for (int i = 0; i < job->lines; i++) {
        float *height = line_of(&job->narrow, row, i) + column;
        *height = beyond_flanks(line_of(&job->levels, row, i), columns, column, job->width, *height);
        line_of(&job->scratch, row, i)[column] = fabsf(*height);
    }
    const float highest = 3 * column_median(&job->scratch, row, job->lines, column),
                deviation = profile_median(line_of(&job->scatter, row, line), columns, column, SCATTER_COLUMNS);
    for (int i = 0; i < job->lines; i++) {
        float *detail = line_of(&job->details, row, i) + column;
        *detail = bounded_change(*detail, bounded_change(line_of(&job->narrow, row, i)[column], 0, highest), deviation);
    }
    return EVENT_NONE;
}

DECLARE_FORMULA(stripe_scatter, WaveletJob);
DECLARE_FORMULA(bound_details, WaveletJob);
