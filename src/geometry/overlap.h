/* The weights that blend the two half turns of a half acquisition. Compiled as C and as CUDA C++. */
#pragma once

#include "base/sizes.h"

/* With d the distance from the axis towards the far end of the detector, the weights of d and -d
 * sum to 1: a ramp from 0 to 1/2 at -half_width, and one from 1/2 to 1 that ends at half_width. */
typedef struct {
    float direction; /* 1 or -1; 0 for an ordinary scan */
    float half_width, ramp_width;
} Overlap;

SHARED_INLINE float smooth_step(float x) {
    const float t = min_float(max_float(x, 0), 1);
    return t * t * (3 - 2 * t);
}

SHARED_INLINE float blended(const Overlap *overlap, float value, int column, float center) {
    if (overlap->direction == 0) return value;
    const float d = ((float)column - center) * overlap->direction;
    return value * 0.5F *
           (smooth_step((d + overlap->half_width) / overlap->ramp_width) +
            smooth_step((d - overlap->half_width) / overlap->ramp_width + 1));
}
