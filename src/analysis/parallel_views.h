/* Sinograms of parallel rays from a cone beam or laminography, on which the centre search and the geometric checks work
 * as they do for a parallel beam. */
#pragma once

#include "analysis/center/center.h"
#include "analysis/sinograms.h"

typedef struct {
    Sinograms sinograms;
    bool exact;     /* nothing but noise should keep opposite views from being mirror images */
    bool still;     /* nothing in them is seen to move */
    bool backwards; /* the sample turns against the angles. The centre is that of the true sense */
    double wander;  /* pixels by which the sample is seen to drift, besides what its mass shows; or 0 */
    bool has_center;
    CenterFit center;
    Error no_center;
} ParallelViews;

/* Also searches for the centre, which a cone's sinograms rest on. `tilt` is the one to correct, in radians; a cone's
 * `sampled` rows are already straightened. `room` is the memory for whole frames, and does not change the result.
 * sinograms_release() is due after a failure too. */
bool parallel_views_create(const Sinograms *sampled, double tilt, int64_t room, ParallelViews *views,
                           Error *error) MUST_CHECK;
