/* One tilt for all pairs of opposite views. Each pair has a centre and a rise of its own, since the sample may move. */
#pragma once

#include "analysis/geometry/mirror_fit.h"

/* Improves `tilt` and the values of each pair's centre and rise, which must be right to about the blur's width.
 * `passes` are as for picture_blur(). */
bool tilt_fit(const Opposites *opposites, int passes, Pool *pool, MirrorFit *pairs, Estimate *tilt,
              Error *error) MUST_CHECK;
