/* reconstruction.method = cgls: conjugate gradients on A'A u = A'b, with step sizes of its own for each
 * slice. */
#pragma once

#include "methods/iterative/measured.h"

/* out = in + sign (above / below) step, with one ratio for each plane. A ratio with 0 below is 0: the slice is done.
 * So is the ratio without `above`. */
typedef struct {
    Extent extent;
    Planes in, step, out;
    const double *above, *below;
    float sign;
} AddScaledJob;

SHARED_INLINE Event add_scaled_at(const AddScaledJob *job, int plane, int line, int column) {
    const int i = plane - job->extent.planes.first;
    const float ratio = job->above && job->below[i] > 0 ? (float)(job->above[i] / job->below[i]) : 0;
    const float start = line_of(&job->in, plane, line)[column];
    line_of(&job->out, plane, line)[column] = start + job->sign * ratio * line_of(&job->step, plane, line)[column];
    return EVENT_NONE;
}

/* Sets the rays without data to 0. */
SHARED_INLINE Event mask_rays_at(const MisfitJob *job, int slice, int view, int column) {
    float value;
    if (!measured_at(&job->data, slice, view, column, &value)) line_of(&job->out, slice, view)[column] = 0;
    return EVENT_NONE;
}

DECLARE_FORMULA(add_scaled, AddScaledJob);
DECLARE_FORMULA(mask_rays, MisfitJob);
