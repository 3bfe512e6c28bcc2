/* What each view counts for, and what the views leave out. */
#pragma once

#include "geometry/geometry.h"
#include "input/input.h"

/* Fills in the views' weights and blend centres, once the overlap is known. Reports missing directions and repeated
 * turns. */
bool cover_directions(const Input *input, Geometry *geometry, Heap *heap, Error *error) MUST_CHECK;
