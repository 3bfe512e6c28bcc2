/* Backprojection in a parallel beam: each pixel gets the sum of the views at the places where it falls. */
#pragma once

#include "primitives/packed_views.h"
#include "primitives/planes.h"

typedef struct {
    PackedViews in;
    Span slots;  /* the chunk that `in` holds */
    Span slices; /* one for each sinogram that was packed */
    Planes out;  /* its first pixel is the area's */
    Rectangle area;
    Circle circle;   /* pixels outside it are 0 */
    bool nearest;    /* takes the nearest bin, instead of interpolating between two */
    bool accumulate; /* adds to the result of an earlier job, instead of replacing it */
} BackprojectJob;
