/* Backprojection in a parallel beam: each pixel gets the sum of the views at the places where it falls. */
#pragma once

#include "primitives/cells.h"
#include "primitives/packed_views.h"
#include "primitives/planes.h"

/* The weight of a bin for a pixel that falls d bins from it. */
typedef enum {
    WEIGHTS_LINEAR,  /* 1 - |d| */
    WEIGHTS_NEAREST, /* 1 for the nearest bin */
    WEIGHTS_JOSEPH,  /* 1 - |d| / ray_spacing(); the view's own weight must hold the other factor of project.h */
} BinWeights;

typedef struct {
    PackedViews in;
    Span slots;  /* the chunk that `in` holds */
    Span slices; /* one for each sinogram that was packed */
    Planes out;  /* its first pixel is the area's */
    Rectangle area;
    Circle circle; /* pixels outside it are 0 */
    BinWeights weights;
    bool accumulate; /* adds to the result of an earlier job, instead of replacing it */
    /* Unless their side is 0, each has its own bins, the rays count pixels from its corner, and weights are linear. */
    Cells cells;
} BackprojectJob;

SHARED_INLINE double bin_along(const Ray *ray, int x, int y) {
    return ray->origin + x * ray->dx + y * ray->dy;
}

/* The bin on which a pixel falls. */
SHARED_INLINE double bin_of_pixel(const BackprojectJob *job, const Ray *ray, int x, int y) {
    const Cells cells = job->cells;
    if (!cells.side) return bin_along(ray, x, y);
    /* Rounded to what a sum with any cell's first bin holds exactly, so that the cell's number changes nothing. */
    const double within = bin_along(ray, x % cells.side, y % cells.side);
    return floor(within * 0x1p24) * 0x1p-24 + cell_of_pixel(cells, job->area, x, y) * cells.bins;
}
