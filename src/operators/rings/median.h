/* Medians along a profile, and across profiles. A profile has one value for each column of a sinogram. */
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

/* Of one column in the first `lines` of a plane. */
SHARED_INLINE float column_median(const Planes *planes, int row, int lines, int column) {
    const float *values = line_of(planes, row, 0) + column;
    return window_median(values, planes->line_stride, lines, lines / 2, lines | 1, 0, values[0]);
}
