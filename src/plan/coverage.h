/* What each view counts for, and what the views leave out. */
#pragma once

#include "geometry/geometry.h"

/* Fills in the views' weights, once the overlap is known. Reports missing directions and repeated turns. */
bool cover_directions(Geometry *geometry, Heap *heap, Error *error) MUST_CHECK;
