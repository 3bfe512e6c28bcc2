/* The seam of a half turn: the angle at which its last view meets the mirror image of its first. */
#pragma once

#include "analysis/center/pairs.h"

/* One pair, the two ends extrapolated to the seam, and its controls. The count is 0 with too few views. */
bool pairs_from_seam(Pairs *pairs, Pool *pool, Error *error) MUST_CHECK;
