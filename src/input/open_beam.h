/* Where a view's open beam is taken from: its flats, or its borders. Compiled as C and as CUDA C++. */
#pragma once

#include "base/sizes.h"

/* A view's flat is (1 - fraction) of this series and `fraction` of the next. */
typedef struct {
    int series;
    float fraction;
} FlatMix;

/* The width of each border that may be open beam. */
SHARED_INLINE int border_width(int columns) {
    return clamp_int(columns / 32, 1, 32);
}

/* The mean of the brighter border: with an offset axis or a wide sample, only one may be open. */
SHARED_INLINE float brighter_border(const float *pixels, int columns, bool integrals) {
    const int count = border_width(columns);
    float left = 0, right = 0;
    for (int i = 0; i < count; i++) {
        left += pixels[i];
        right += pixels[columns - 1 - i];
    }
    return (integrals ? min_float(left, right) : max_float(left, right)) / (float)count;
}
