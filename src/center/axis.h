/* From mirror pairs to the axis: a search over every column, then a fit to a fraction of a pixel. */
#ifndef RECON_CENTER_AXIS_H
#define RECON_CENTER_AXIS_H

#include "center/pairs.h"

typedef struct {
    double center, row; /* a point on it */
    double slope;       /* columns per row */
} Axis;

static inline double axis_column(Axis axis, double row) {
    return axis.center + axis.slope * (row - axis.row);
}

/* evidence.c. Fills [row_count + 1][2 width] with how unlikely it is, in nats, that chance makes a row match so well
 * about the column index / 2. The last curve is for all rows taken as one. */
bool weigh_evidence(const Pairs *pairs, Pool *pool, float *curves, Error *error) MUST_CHECK;

/* peak.c. The best line through those curves, to half a pixel, and the best that is distinct from it. */
typedef struct {
    Axis axis;
    double evidence, rival_center, rival_evidence;
} Peak;
bool find_peak(const Pairs *pairs, Pool *pool, Peak *peak, Error *error) MUST_CHECK;

/* refine.c. The slope is 0 unless it is significant. */
typedef struct {
    Axis axis;
    double deviation; /* the centre's standard error; infinite if the fit did not settle */
} AxisFit;
bool refine_axis(const Pairs *pairs, Axis start, Pool *pool, AxisFit *fit, Error *error) MUST_CHECK;

#endif
