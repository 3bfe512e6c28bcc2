/* The line about which opposite views mirror each other best, to about a bin: where the fit of each pair starts. */
#pragma once

#include "analysis/geometry/opposites.h"

typedef struct {
    double center; /* the detector's column at its middle row */
    double tilt;   /* radians */
} Axis;

/* `axis` comes in as what is expected. Its centre is within a few hundredths of the width, and is then kept; or it is
 * NAN, and is sought everywhere. Its tilt gives way to any of up to about 7 degrees that fits clearly better. */
bool axis_search(const Opposites *opposites, Pool *pool, Axis *axis, Error *error) MUST_CHECK;
