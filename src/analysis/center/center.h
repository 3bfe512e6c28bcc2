/* Finds the rotation axis from a few sinograms. It runs on the host, so every back end gets the same number. */
#pragma once

#include "analysis/center/search.h"

/* The axis's column, to a hundredth of a pixel, whatever the pool's size. Warns when it drifts with the row.
 * When the data cannot decide, STATUS_INPUT with the advice to use --sweep. */
bool center_find(const CenterSearch *search, Pool *pool, double *center, Error *error) MUST_CHECK;
