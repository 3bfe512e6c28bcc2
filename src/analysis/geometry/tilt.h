/* geometry.tilt_deg = auto: the fit of opposite views, on ever finer pictures. */
#pragma once

#include "analysis/geometry/mirror_fit.h"

typedef struct {
    Estimate tilt;       /* radians */
    double center;       /* roughly, the column of the line that has this tilt */
    double arm;          /* the pixels from the axis's middle to the furthest corner of the detector */
    const char *why_not; /* why no fit was tried, or NULL */
} TiltFit;

/* The sinograms only say which views may be used. Holds at most about `room` bytes of frames at a time. */
bool tilt_find(const Sinograms *sinograms, int64_t room, TiltFit *fit, Error *error) MUST_CHECK;

/* The tilt to correct, to a thousandth of a degree. It is 0 where it makes no difference, or the scan cannot tell. */
double tilt_chosen_deg(const TiltFit *fit);

/* Fails if the scan cannot tell, or if the line is far from the axis at `center`, which may be NAN. Otherwise it tells
 * the user what was chosen, and warns if the scan does not fix it closely. */
bool tilt_accept(const TiltFit *fit, double center, Error *error) MUST_CHECK;
