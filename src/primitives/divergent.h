/* Backprojection in a divergent beam (geometry/divergent.h): each voxel gets the sum over the views of M^2 times the
 * filtered view, interpolated bilinearly where the voxel falls.
 *
 * Along a column of voxels, the detector column and the weight are constant and the row is linear in z. */
#pragma once

#include "geometry/shapes.h"
#include "primitives/planes.h"

/* Chunks of views start at multiples of this, as a back end may sum that many among themselves first. */
enum { VIEW_GROUP = 8 };

/* A GPU is fastest if the filtered views go on for this many bins beyond those on which voxels fall. */
enum { DIVERGENT_MARGIN = 40 };

typedef struct {
    float cosine, sine;
    float center; /* the bin of the axis */
} ViewDirection;

typedef struct {
    /* A plane is a detector row, and its lines are the chunk's views. Both strides are multiples of 8. */
    Planes in;
    bool half; /* 16-bit floats, of which M^2 times any is under HALF_LIMIT */
    Span rows; /* those that `in` holds; the nearest stands in for any other */
    int bins;
    Span views;                      /* the chunk */
    const ViewDirection *directions; /* of all views */
    float inverse_source, lean_sine, lean_cosine;
    /* The central ray meets the detector at center_row + center_fraction, with the fraction from 0 to 1. */
    int center_row;
    float center_fraction;

    Span slices;   /* at the heights of consecutive rows */
    int first_row; /* that of the first slice */
    Planes out;    /* its first pixel is the area's */
    Rectangle area;
    Circle circle;   /* centred on the axis; pixels outside it are 0 */
    bool accumulate; /* goes on from the sums of an earlier chunk, whose scale was 1 */
    float scale;     /* multiplies the sums */
} DivergentJob;

/* A bilinear term is formed from up to three times a value, and a group's terms are added in 16 bits. */
#define HALF_LIMIT 2048.F

/* out = in as 16-bit floats, held within +-limit. */
typedef struct {
    Extent extent;
    Planes in, out;
    float limit;
} HalvesJob;
