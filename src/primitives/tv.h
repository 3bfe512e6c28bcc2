/* Total-variation denoising: min w TV(u) + |u - f|^2 / 2 by the accelerated primal-dual method of Chambolle and Pock.
 *
 *   u' = (u + tau (f + w div p)) / (1 + tau),   lead = u' + theta (u' - u),   p' = project(p + sigma/w grad lead)
 *
 * One pass does both updates. p' of a slice needs `lead` of the next, so the pass's output lags its input by one
 * slice, and the last input waits half done in a carry. Differences across the area's border or the circle's
 * rim are zero, which keeps p zero there and u zero outside. */
#pragma once

#include "geometry/shapes.h"
#include "primitives/planes.h"

/* A state holds the first four fields of a slice, a carry all five. */
enum { TV_U, TV_PX, TV_PY, TV_PZ, TV_STATE_FIELDS, TV_LEAD = TV_STATE_FIELDS, TV_CARRY_FIELDS };

typedef struct {
    float pull, theta;   /* pull = tau / (1 + tau) */
    float divergence[3]; /* w / spacing */
    float gradient[3];   /* sigma / (w spacing) */
} TvStep;

/* Input state i is slice slices.first + i, and output state i the slice before it. */
typedef struct {
    Planes noisy; /* its line stride, a multiple of 4, and its plane stride are also those of every field */
    const float *in, *carry_in;
    float *out, *carry_out;
    Span slices; /* may be empty when `ends` */
    bool starts; /* nothing precedes the first input: there is no carry, and no output state 0 */
    bool ends;   /* nothing follows the last input: it too is completed */
    Rectangle area;
    Circle circle;
    TvStep step;
    void *scratch;
} TvJob;

/* x and y count from the area's corner. */
SHARED_INLINE bool tv_inside(const TvJob *job, int x, int y) {
    return x < span_length(job->area.x) && y < span_length(job->area.y) &&
           in_circle(&job->circle, job->area.x.first + x, job->area.y.first + y);
}

/* Takes the backward differences of p. */
SHARED_INLINE float tv_primal(const TvStep *step, float u, float f, float dpx, float dpy, float dpz) {
    const float divergence = step->divergence[0] * dpx + step->divergence[1] * dpy + step->divergence[2] * dpz;
    return u + step->pull * (f - u + divergence);
}

SHARED_INLINE float tv_lead(const TvStep *step, float updated, float u) {
    return updated + step->theta * (updated - u);
}

typedef struct {
    float x, y, z;
} TvDual;

/* Takes the forward differences of `lead`. */
SHARED_INLINE TvDual tv_dual(const TvStep *step, TvDual p, float dx, float dy, float dz) {
    p.x += step->gradient[0] * dx;
    p.y += step->gradient[1] * dy;
    p.z += step->gradient[2] * dz;
    const float squared = max_float(p.x * p.x + p.y * p.y + p.z * p.z, 1);
#ifdef __CUDA_ARCH__
    const float shrink = rsqrtf(squared);
#else
    const float shrink = 1 / sqrtf(squared);
#endif
    p.x *= shrink;
    p.y *= shrink;
    p.z *= shrink;
    return p;
}
