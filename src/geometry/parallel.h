/* A parallel beam: each slice falls on one detector row. */
#pragma once

#include "geometry/geometry.h"

extern const Beam PARALLEL_BEAM;

/* In one view, pixel (x, y) of the region falls on column origin + x dx + y dy. */
typedef struct {
    double origin, dx, dy;
} Ray;

/* Fills one ray for each view. Returns the columns between which the computed pixels fall, which may reach beyond
 * the detector. */
Span parallel_rays(const Geometry *geometry, Ray *rays);
