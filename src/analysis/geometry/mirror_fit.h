/* Lays a view on the mirror image of its opposite. What that takes gives the axis, its tilt, and how far the sample
 * rose in between. */
#pragma once

#include <math.h>

#include "analysis/geometry/axis_search.h"

enum { LEAST_TILTED_HEIGHT = 4 }; /* lower pictures give only the centre */

/* The deviation is a standard error; infinite where the views do not tell. */
typedef struct {
    double value, deviation;
} Estimate;

typedef struct {
    Estimate center; /* the axis's column at the middle row */
    Estimate tilt;   /* radians: the axis crosses row r at center + (r - middle) tan(tilt) */
    Estimate rise;   /* rows, from the first view to the second */
} MirrorFit;

/* One fit for each pair. The start's centre need only be within a few hundredths of the width. A deviation is large
 * enough to cover `expected_tilt`, if the views cannot rule that out. */
bool mirror_fit_all(const Opposites *opposites, Axis start, double expected_tilt, Pool *pool, MirrorFit *fits,
                    Error *error) MUST_CHECK;

/* By all pairs. */
Estimate mirror_mean_tilt(const MirrorFit *fits, int count);
Estimate mirror_mean_center(const MirrorFit *fits, int count);

/* From the axis at the middle row to the detector's furthest pixel, which a tilt moves most. */
static inline double corner_distance(const Scan *scan, double center) {
    return hypot(fmax(center, scan->columns - 1 - center), (scan->rows - 1) / 2.0);
}
