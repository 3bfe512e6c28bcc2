/* Each view's horizontal shift, by projection matching from coarse to fine. */
#pragma once

#include "analysis/alignment/bands.h"

/* Gives shifts in the geometry's columns, with no part in 1, cos or sin of the angle. They are 0 unless the shifted
 * views fit one volume better, by more than noise could explain. It overwrites the bands. */
bool measure_horizontal_shifts(Bands *bands, MatchingDevice on, double *shifts, Error *error) MUST_CHECK;
