/* Where the views were taken from, where the voxels lie, and which part of the scan a voxel is seen in.
 * Lengths are in binned pixels, and columns count from the first that is used. */
#pragma once

#include "base/heap.h"
#include "geometry/angles.h"
#include "geometry/overlap.h"
#include "geometry/shapes.h"

typedef struct {
    int size, width, height; /* the side of a whole slice; the region of it that is reconstructed */
    int seen_size;           /* the diameter that the detector sees, which is what size = auto stands for */
    Circle mask;             /* voxels outside it are 0 */
    Circle computed;         /* the mask, widened where a denoiser reads across its rim */
    int slices;
    const int *slice_rows; /* per slice, ascending: the detector row at its height */
} Grid;

/* As in divergent.h. */
typedef struct {
    double inverse_source, lean; /* 1 / D, and a in radians */
    double center_row;
    double radius; /* no computed voxel is farther from the axis */
} Divergence;

typedef struct Geometry Geometry;

/* All that the pipeline needs to know about the shape of the beam. */
typedef struct {
    /* The detector rows on which these voxels fall in any view. Later slices never fall on earlier rows. */
    Span (*rows)(const Geometry *geometry, Box voxels);
} Beam;

struct Geometry {
    const Beam *beam;
    Divergence divergence; /* zeros for PARALLEL_BEAM */
    int views, rows, columns;
    const double *angles;  /* per view, in radians */
    const double *centers; /* per view, the column of the rotation axis */
    const double *weights; /* per view, the angle that it stands for */
    Arc short_scan;        /* what the views of a cone cover, if it is less than a turn; else zeros */
    Overlap overlap;
    /* Per view, the column about which the overlap blends it: its axis or, if no view is opposite, one so far off the
     * detector that the whole view has weight 1. */
    const double *blend_centers;
    bool lacks_opposites; /* a half acquisition with a wedge in its turn */
    Grid grid;
    /* A sinogram is one detector row in all views. Only those that the grid needs are made, and numbered. */
    int sinograms;
    const int *sinogram_rows; /* ascending */
};

/* Fills in the last two members, from the beam and the grid. */
bool geometry_list_sinograms(Geometry *geometry, Heap *heap, Error *error) MUST_CHECK;

/* The views and sinograms that a box of voxels is seen in. */
typedef struct {
    Span views, sinograms;
} Footprint;
Footprint geometry_footprint(const Geometry *geometry, Box voxels);

static inline Rectangle grid_area(const Grid *grid) {
    return (Rectangle){.x = {0, grid->width}, .y = {0, grid->height}};
}
