/* rings = mean, and the first half of `stripes`: subtracts what is narrow in the mean view of most sectors of the scan.
 * In the mean of all views, the turning points of a dense body's track would be narrow too. */
#pragma once

#include "operators/rings/narrow.h"

typedef struct {
    Extent extent;
    Planes sinograms, levels, narrow; /* the last two have a line for each sector */
    Planes stripes;                   /* one line */
    const int *by_direction;          /* the views */
    int views, sectors;
    float largest_change;
} MeanJob;

SHARED_INLINE Event sector_mean_at(const MeanJob *job, int row, int sector, int column) {
    const float *pixels = line_of(&job->sinograms, row, 0) + column;
    const int first = sector * job->views / job->sectors, end = (sector + 1) * job->views / job->sectors;
    float sum = 0;
    for (int rank = first; rank < end; rank++) sum += pixels[job->by_direction[rank] * job->sinograms.line_stride];
    line_of(&job->levels, row, sector)[column] = sum / (float)(end - first);
    return EVENT_NONE;
}

SHARED_INLINE Event lasting_stripe_at(const MeanJob *job, int row, int line, int column) {
    const float stripe = column_median(&job->narrow, row, job->sectors, column);
    line_of(&job->stripes, row, line)[column] = fabsf(stripe) < job->largest_change ? stripe : 0;
    return EVENT_NONE;
}

SHARED_INLINE Event subtract_stripe_at(const MeanJob *job, int row, int view, int column) {
    line_of(&job->sinograms, row, view)[column] -= line_of(&job->stripes, row, 0)[column];
    return EVENT_NONE;
}

DECLARE_FORMULA(sector_mean, MeanJob);
DECLARE_FORMULA(lasting_stripe, MeanJob);
DECLARE_FORMULA(subtract_stripe, MeanJob);
