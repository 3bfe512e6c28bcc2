/* reconstruction.method = sirt: u += C A'R (b - A u). R divides each ray by the sum of its weights in A,
 * and C each pixel by the sum of its weights in the rays that have data. */
#pragma once

#include "methods/iterative/measured.h"

typedef struct {
    Extent extent;
    Measured data;
    Circle circle;
    Planes slices, step, pixel_sums; /* u; A'R (b - A u); 1/C */
    Planes misfit, ray_sums;         /* b - A u; 1/R, the same for all slices */
    bool nonnegative;
} SirtJob;

/* A sum below this is rounding, or a ray that only grazes the field. */
#define SIRT_LEAST_SUM 1e-3F

SHARED_INLINE Event sirt_field_at(const SirtJob *job, int slice, int y, int x) {
    line_of(&job->step, slice, y)[x] = in_circle(&job->circle, x, y) ? 1.F : 0.F;
    return EVENT_NONE;
}

SHARED_INLINE Event sirt_mark_rays_at(const SirtJob *job, int slice, int view, int column) {
    float value;
    line_of(&job->misfit, slice, view)[column] = measured_at(&job->data, slice, view, column, &value) ? 1.F : 0.F;
    return EVENT_NONE;
}

SHARED_INLINE Event sirt_weigh_at(const SirtJob *job, int slice, int view, int column) {
    const float sum = line_of(&job->ray_sums, slice, view)[column];
    float *misfit = line_of(&job->misfit, slice, view) + column;
    *misfit = sum > SIRT_LEAST_SUM ? *misfit / sum : 0;
    return EVENT_NONE;
}

SHARED_INLINE Event sirt_update_at(const SirtJob *job, int slice, int y, int x) {
    const float sum = line_of(&job->pixel_sums, slice, y)[x], step = line_of(&job->step, slice, y)[x];
    float *u = line_of(&job->slices, slice, y) + x;
    const float updated = *u + (sum > SIRT_LEAST_SUM ? step / sum : 0);
    *u = job->nonnegative ? max_float(updated, 0) : updated;
    return EVENT_NONE;
}

DECLARE_FORMULA(sirt_field, SirtJob);
DECLARE_FORMULA(sirt_mark_rays, SirtJob);
DECLARE_FORMULA(sirt_weigh, SirtJob);
DECLARE_FORMULA(sirt_update, SirtJob);
