/* What `mean` and `stripes` share. A ring in a slice is a stripe in its sinogram: a column that is off in most views.
 * A profile has one value for each column, and each sinogram has a plane of them. */
#pragma once

#include "backend/backend.h"

/* The median of the `width` (odd) values around `center`, with the ends repeated and `slope` a step taken out. Each
 * pass moves `guess` to the next value towards it, so the median of the neighbouring window is found in one or two. */
SHARED_INLINE float window_median(const float *values, int64_t stride, int count, int center, int width, float slope,
                                  float guess) {
    const int half = width / 2;
    for (;;) {
        int below = 0, above = 0;
        float next_below = -INFINITY, next_above = INFINITY;
        for (int i = -half; i <= half; i++) {
            float value = values[clamp_int(center + i, 0, count - 1) * stride];
            if (slope != 0) value -= slope * (float)i;
            below += value < guess;
            above += value > guess;
            next_below = max_float(next_below, value < guess ? value : -INFINITY);
            next_above = min_float(next_above, value > guess ? value : INFINITY);
        }
        if (below <= half && above <= half) return guess;
        guess = below > half ? next_below : next_above;
        if (below == half + 1 || above == half + 1) return guess;
    }
}

SHARED_INLINE float profile_median(const float *profile, int columns, int column, int width) {
    return window_median(profile, 1, columns, column, width, 0, profile[column]);
}

/* The lines of a plane of profiles. `mean` uses the first three. */
enum { PROFILE_LEVEL, PROFILE_SMOOTH, PROFILE_STRIPES, PROFILE_ROUGHNESS, PROFILE_DEAD, PROFILE_WIDTH, PROFILE_LINES };

typedef struct {
    Extent extent;
    Planes sinograms, profiles;
    Planes sorted, order; /* a line per column: its values, and the view (an int) that each came from */
    int views, columns, width, large_width;
    float snr;
    float largest_change; /* a greater one is an opaque body on the axis, not a stripe */
} RingJob;

SHARED_INLINE Event smooth_level_at(const RingJob *job, int row, int line, int column) {
    const float *level = line_of(&job->profiles, row, PROFILE_LEVEL + line);
    line_of(&job->profiles, row, PROFILE_SMOOTH)[column] = profile_median(level, job->columns, column, job->width);
    return EVENT_NONE;
}

DECLARE_FORMULA(smooth_level, RingJob);

struct Correction;

/* correction.rings_width_px, or what auto stands for. */
int ring_window_width(const struct Correction *self);

/* With the extent of one profile in each of these sinograms. */
RingJob ring_job(const struct Correction *self, Span rows, Planes sinograms, Planes profiles);
