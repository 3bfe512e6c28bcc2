/* Lays a view on the mirror image of its opposite. What that takes gives the axis, its tilt, and how far the sample
 * rose in between. */
#pragma once

#include "analysis/geometry/opposites.h"

/* The deviation is a standard error; infinite where the views do not tell. */
typedef struct {
    double value, deviation;
} Estimate;

typedef struct {
    Estimate center; /* the axis's column at the middle row */
    Estimate tilt;   /* radians: the axis crosses row r at center + (r - middle) tan(tilt) */
    Estimate rise;   /* rows, from the first view to the second */
} MirrorFit;

/* One fit for each pair. `center` need only be within a few hundredths of the width. */
bool mirror_fit_all(const Opposites *opposites, double center, Pool *pool, MirrorFit fits[MOST_OPPOSITES],
                    Error *error) MUST_CHECK;
