/* The axis to half a pixel, from the peaks of the rows' correlation curves. */
#pragma once

#include "analysis/center/pairs.h"

/* The rotation axis as the detector sees it. */
typedef struct {
    double center, row; /* a point on it */
    double slope;       /* columns per row */
} AxisLine;

static inline double axis_column(AxisLine axis, double row) {
    return axis.center + axis.slope * (row - axis.row);
}

/* The highest peak, and the highest that is distinct from it. */
typedef struct {
    AxisLine axis;
    double height, rival_center, rival_height;
} Peak;

/* `outlines` are from correlate_outlines(). A height is a log likelihood ratio, or a correlation of outlines. */
bool find_detail_peak(const Pairs *pairs, const float *outlines, Pool *pool, Peak *peak, Error *error) MUST_CHECK;
bool find_outline_peak(const Views *views, const float *outlines, Peak *peak, Error *error) MUST_CHECK;

/* The best of the rows' outline correlations on this axis. */
double outline_match(const Views *views, const float *outlines, AxisLine axis);
