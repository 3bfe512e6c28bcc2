/* Backprojection in a parallel beam: each pixel gets the sum of the views at the places where it falls. */
#pragma once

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
} BackprojectJob;
