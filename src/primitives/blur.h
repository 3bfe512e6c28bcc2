/* Convolution along one axis with the end values repeated: Gaussians, the unsharp mask and the wavelet low pass. */
#pragma once

#include "primitives/planes.h"

typedef enum { ALONG_COLUMNS, ALONG_LINES, ALONG_PLANES } BlurAxis;

/* out = blur_gain (taps * in) + original_gain original. Taps are summed in ascending order. */
typedef struct {
    Extent extent;
    Planes in, out;
    BlurAxis axis;
    Span held;         /* the indices along the axis that `in` has */
    const float *taps; /* 2 radius + 1 */
    int radius;
    Planes original; /* not read when its gain is 0 */
    float blur_gain, original_gain;
} BlurJob;

SHARED_INLINE void blur_store(const BlurJob *job, int plane, int line, int column, float sum) {
    float value = job->blur_gain * sum;
    if (job->original_gain != 0) value += job->original_gain * line_of(&job->original, plane, line)[column];
    line_of(&job->out, plane, line)[column] = value;
}
