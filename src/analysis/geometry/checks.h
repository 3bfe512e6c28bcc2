/* From the geometric measurements to findings. */
#pragma once

#include "analysis/center/center.h"
#include "analysis/geometry/jumps.h"
#include "analysis/geometry/mass.h"
#include "analysis/geometry/mirror_fit.h"
#include "analysis/geometry/span.h"

typedef struct {
    const CenterFit *search; /* NULL if the search failed */
    double center;           /* the best that is known, or NAN */
    double tilt;             /* radians: what is corrected */
    int sampled_height;      /* from the first to the last row of the sample */
    bool backwards;          /* the sample turns against the angles */
    bool approximate;        /* opposite views may differ in a sound scan */
    SpanFit span;
    double stated_span_deg, true_step_deg;
    MassFit mass;
    Jump jump;
    int pair_count;
    MirrorFit pairs[CHECKED_OPPOSITES];
} GeometryMeasures;

typedef struct {
    bool wrong_angles;
    double tilt_deg; /* with what is corrected; NAN unless it is significant */
    char cause[160]; /* of the worst finding, in a few words; "" without one */
} GeometryVerdict;

GeometryVerdict check_geometry(const Input *input, const GeometryMeasures *measures);
