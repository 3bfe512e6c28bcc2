/* Weighs the rays of a divergent beam before they are filtered, in place. */
#pragma once

#include "backend/backend.h"

typedef struct {
    float weight;     /* of the whole view */
    float center;     /* the column of the axis */
    float from_start; /* of a short scan, in radians */
} ViewShare;

typedef struct {
    Extent extent; /* its planes are detector rows */
    Planes sinograms;
    const ViewShare *views;
    float inverse_source, center_row;
    float short_span; /* 0 unless it is a short scan */
} RayWeightsJob;

/* Rises smoothly from 0 to 1 as `distance` goes from 0 to `length`. */
SHARED_INLINE float parker_ramp(float distance, float length) {
    const float root = distance < length ? sinf(1.57079633F * distance / length) : 1;
    return root * root;
}

/* The cosine of the ray's angle to the central one (Feldkamp, Davis and Kress, 1984). In a short scan, the ray at fan
 * angle g is measured again half a turn less 2 g later, at -g. Parker's weights (1982) of the two sum to 1. */
SHARED_INLINE Event ray_weights_at(const RayWeightsJob *job, int row, int view, int column) {
    const ViewShare share = job->views[view];
    const float across = ((float)column - share.center) * job->inverse_source,
                down = ((float)row - job->center_row) * job->inverse_source;
    float weight = share.weight / sqrtf(1 + across * across + down * down);
    if (job->short_span > 0) {
        const float excess = job->short_span - 3.14159265F, fan = 2 * atanf(across);
        weight *=
            parker_ramp(share.from_start, excess + fan) * parker_ramp(job->short_span - share.from_start, excess - fan);
    }
    line_of(&job->sinograms, row, view)[column] *= weight;
    return EVENT_NONE;
}

DECLARE_FORMULA(ray_weights, RayWeightsJob);
