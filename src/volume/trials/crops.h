/* Chooses the places where the slices of a sweep differ most. */
#pragma once

#include "volume/trials/trial.h"

/* Sets the area of each crop, from the overviews. Only differences within `radius` unbinned pixels of the axis count.
 * A crop has `side` pixels in the least binned slice, and shows the same place in all others. */
bool crops_place(Trial *trials, int count, double radius, int side, Error *error) MUST_CHECK;
