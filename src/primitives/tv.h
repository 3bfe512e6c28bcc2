/* Total-variation denoising: min w TV(u) + |u - f|^2 / 2 by the accelerated primal-dual method of Chambolle and Pock.
 *
 *   u' = (u + tau (f + w div p)) / (1 + tau),   lead = u' + theta (u' - u),   p' = project(p + sigma/w grad lead)
 *
 * One pass does both updates, and the first starts from u = f, p = 0. p' of a slice needs `lead` of the next, so a
 * pass's output lags its input by one slice, and the last input waits half done in a carry. Differences across the
 * area's border or the circle's rim are zero, which keeps p zero there and u zero outside. */
#pragma once

#include "geometry/shapes.h"
#include "primitives/planes.h"

/* A state holds the first four fields of a slice, a carry all five. */
enum { TV_U, TV_PX, TV_PY, TV_PZ, TV_STATE_FIELDS, TV_LEAD = TV_STATE_FIELDS, TV_CARRY_FIELDS };

/* The most passes that a back end may run at once. */
enum { TV_MOST_FUSED = 4 };

typedef struct {
    float pull, theta;   /* pull = tau / (1 + tau) */
    float divergence[3]; /* w / spacing */
    float gradient[3];   /* sigma / (w spacing) */
} TvStep;

/* All passes over one slab. Slot i of pass n's input is slice fresh.first - n + i, and of its output the slice before.
 * A pass takes the slices that are in the volume, and completes the last of them in the slot after it. */
typedef struct {
    Planes noisy; /* its line stride, a multiple of 4, and its plane stride are also those of every field */
    Span fresh, volume;
    int passes;
    const TvStep *steps; /* per pass, in host memory */
    /* States for a slab each, used in turn. The last pass's u ends up in the first, and the rest is undefined. */
    float *states[2];
    Planes carries; /* one for each pass, and tv_spare_carries() */
    Rectangle area;
    Circle circle;
    void *scratch;
} TvJob;

/* Neighbours read a pixel's old carry while its new one is written, so passes that run at once need a spare each. */
static inline int tv_spare_carries(int passes) {
    return min_int(passes, TV_MOST_FUSED);
}

static inline const float *tv_old_carry(const TvJob *job, int pass) {
    return line_of(&job->carries, pass + tv_spare_carries(job->passes), 0);
}

/* It takes the place of a spare, or of an earlier pass's old carry. */
static inline float *tv_new_carry(const TvJob *job, int pass) {
    return line_of(&job->carries, pass, 0);
}

/* The slices of pass `first`'s input at which it, or one of the `count` - 1 passes after it, has work. Those past the
 * volume's end have no state, and only let the passes complete. The span may be empty or reversed. */
static inline Span tv_busy_slices(const TvJob *job, int first, int count) {
    const Span busy = {max_int(job->fresh.first - first, job->volume.first),
                       min_int(job->fresh.end - first - count, job->volume.end) + count};
    return busy;
}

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
    /* rsqrtf() without its three instructions for subnormal numbers. */
    float shrink;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(shrink) : "f"(squared));
#else
    const float shrink = 1 / sqrtf(squared);
#endif
    p.x *= shrink;
    p.y *= shrink;
    p.z *= shrink;
    return p;
}
