/* How sharp a slice is: the root mean square of its gradient's length, over the mean of that length.
 *
 * Over half a turn, a wrong centre changes only the phases of the slice's spectrum, so no sum of squares can show it.
 * But it spreads each edge over more pixels, which raises the mean and lowers this ratio. The ratio does not depend on
 * the scale or the offset of the values, and is 2 / sqrt(pi) = 1.128 for noise alone. */
#pragma once

#include "volume/picture.h"

/* How far beyond its disc a score reads, in pixels. */
enum { SHARPNESS_REACH = 10 };

/* The Gaussian's sigma, in pixels. A wrong beam blurs little but the rim and the finest details, while it changes the
 * broad shading, which a wider Gaussian would judge in their place. */
enum { USUAL_SMOOTHING = 2, BEAM_SMOOTHING = 1 };

/* In pixels of the slice. */
typedef struct {
    double x, y;
} Point;

typedef struct {
    double score;  /* NAN if the disc is flat, or has no pixel away from the slice's border */
    double chance; /* the score's standard deviation, if the disc held only noise */
} Sharpness;

/* Within `radius` of `centre`. It smooths the slice in place, which leaves it of no further use. */
bool sharpness_measure(const Thumbnail *slice, int sigma, Point centre, double radius, Sharpness *sharpness,
                       Error *error) MUST_CHECK;
