/* Beams whose rays cross the slices: a cone, or a parallel beam on a leaning axis. Both are called divergent here. With
 * s across the beam, d along it and z along the axis, a point falls on
 *
 *     column = centre + M s,    row = center_row + M z cos a + d sin a,    M = 1 / (1 + d / D).
 *
 * A cone has no lean a, and laminography has an infinite source distance D. */
#pragma once

#include "geometry/geometry.h"

extern const Beam DIVERGENT_BEAM;

/* The source must be this many times as far from the axis as any computed voxel, which keeps M under 21. */
#define LEAST_SOURCE_RADII 1.05

/* The distance from the axis of the farthest pixel that is computed. */
double grid_radius(const Grid *grid);

static inline double largest_magnification(const Divergence *divergence) {
    return 1 / (1 - divergence->radius * divergence->inverse_source);
}

/* The columns between which the computed voxels fall, which may reach beyond the detector. */
Span divergent_columns(const Geometry *geometry);

/* The detector rows at whose height all computed voxels fall on the detector in every view. It may be empty. */
Span divergent_whole_rows(const Geometry *geometry);
