/* rings = mean, and the first half of `stripes`: subtracts what is narrow in the mean view. */
#pragma once

#include "operators/rings/profiles.h"

/* What a median leaves of the mean view. A median passes a slope together with any stripe smaller than its
 * steps, so the slope is taken out first: the gentler of those on the two sides, which leaves edges and peaks alone. */
SHARED_INLINE Event mean_stripes_at(const RingJob *job, int row, int line, int column) {
    const float *mean = line_of(&job->profiles, row, PROFILE_LEVEL + line),
                *smooth = line_of(&job->profiles, row, PROFILE_SMOOTH);
    const int half = job->width / 2;
    const float before = smooth[column] - smooth[max_int(column - half, 0)],
                after = smooth[min_int(column + half, job->columns - 1)] - smooth[column];
    const float slope = (max_float(min_float(before, after), 0) + min_float(max_float(before, after), 0)) / (float)half;
    const float stripe = mean[column] - window_median(mean, 1, job->columns, column, job->width, slope, smooth[column]);
    line_of(&job->profiles, row, PROFILE_STRIPES)[column] = fabsf(stripe) < job->largest_change ? stripe : 0;
    return EVENT_NONE;
}

DECLARE_FORMULA(mean_stripes, RingJob);
