/* The axis to a fraction of a pixel: Newton's method on a line through the rows' centres, weighted by precision. */
#pragma once

#include "analysis/center/fft.h"
#include "analysis/center/peak.h"

/* How far one row's axis lies from an assumed centre, in pixels. */
typedef struct {
    double distance, variance;     /* the variance is infinite if the row has nothing to say */
    double reach;                  /* the distance is linear in the true one up to about this size */
    double controls[MAX_CONTROLS]; /* what the same measurement gives on the controls, whose true distance is 0 */
} Displacement;

/* The transform is long enough for the overlap. */
typedef bool (*MeasureDisplacement)(const Pairs *pairs, const Fft *fft, int row, double center, Displacement *result,
                                    Error *error);

typedef struct {
    AxisLine axis;    /* its slope is the search's own unless it departs from that significantly */
    double deviation; /* the centre's standard error; infinite if the fit did not settle */
} AxisFit;

bool refine_axis(const Pairs *pairs, AxisLine start, MeasureDisplacement measure, Pool *pool, AxisFit *fit,
                 Error *error) MUST_CHECK;
