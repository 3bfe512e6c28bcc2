/* Views on their way from the filter to a backprojector, in the form that suits a back end.
 *
 * A back end sums views in an order of its own, with fillers between them. A slot is a place in that order, and a bin
 * is a column of a filtered view. The buffer holds one chunk of slots, for all slices of a slab. */
#pragma once

#include "geometry/parallel.h"

/* Zeros on both sides of a filtered view: more than the diagonal of a tile that overhangs the pixels needed. */
enum { BIN_MARGIN = 64 };

typedef struct {
    int view;     /* its line in the sinogram; negative for a filler of zeros */
    float weight; /* at most 1 */
    float center; /* of its overlap, in columns of the sinogram */
} ViewWeight;

/* What is to be packed. The tables are in host memory, with one entry for each view. */
typedef struct {
    int views, bins, slices;
    const Ray *rays; /* they count in bins, from the start of the margin */
    const ViewWeight *weights;
    float gain;  /* no filtered value is larger than this times the largest in its sinogram */
    float scale; /* multiplies the sum over the views */
    bool allows_half;
    int *all_slots; /* unless it is NULL, one chunk holds all slots, the buffer is zeroed, and this gets each view's
                       slot */
} ViewTable;

typedef struct {
    int slots, chunk_slots;
    /* The rest is the back end's own. */
    int stride; /* bins of a view, with both margins */
    const Ray *rays;
    const ViewWeight *weights;
    float gain, scale;
    void *values;
    bool half;        /* 16-bit floats, each slice scaled by a power of two that follows from its peak */
    unsigned *peaks;  /* per slice, the bits of the largest magnitude in its sinogram */
    int kind_ends[5]; /* the end of the slots of each kind of direction */
} PackedViews;
