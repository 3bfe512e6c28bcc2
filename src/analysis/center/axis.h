/* From mirror pairs to the axis: a search over every column, then a fit to a fraction of a pixel. */
#pragma once

#include "analysis/center/offset.h"

typedef struct {
    double center, row; /* a point on it */
    double slope;       /* columns per row */
} Axis;

static inline double axis_column(Axis axis, double row) {
    return axis.center + axis.slope * (row - axis.row);
}

/* Curves are [row_count + 1][2 width], zeroed by the caller. The index is twice the trial centre, and the last curve
 * is for all rows taken as one. */

/* From energies summed from the left. The added share outweighs the transforms' rounding where the overlap is empty. */
static inline double overlap_energy(const double *summed, int width, int first, int stop) {
    return summed[stop] - summed[first] + 1e-4 * summed[width];
}

/* outline.c: the correlation of the sides' coarse slopes. */
bool correlate_outlines(const Pairs *pairs, Pool *pool, float *curves, Error *error) MUST_CHECK;

/* evidence.c: how unlikely it is, in nats, that chance makes the sides' details match so well. */
bool weigh_evidence(const Pairs *pairs, Pool *pool, float *curves, Error *error) MUST_CHECK;

/* peak.c: the best axis to half a pixel, and the best that is distinct from it. */
typedef struct {
    Axis axis;
    double height, rival_center, rival_height;
} Peak;
bool find_evidence_peak(const Pairs *pairs, const float *outlines, Pool *pool, Peak *peak, Error *error) MUST_CHECK;
Peak find_outline_peak(const CenterSearch *search, const float *outlines);

/* The best of the rows' outline correlations on this axis. */
double outline_match(const CenterSearch *search, const float *outlines, Axis axis);

/* refine.c. The slope is 0 unless it is significant. */
typedef struct {
    Axis axis;
    double deviation; /* the centre's standard error; infinite if the fit did not settle */
} AxisFit;
bool refine_axis(const Pairs *pairs, Axis start, OffsetMeasure measure, Pool *pool, AxisFit *fit,
                 Error *error) MUST_CHECK;
