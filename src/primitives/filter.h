/* The ramp filter: weights a chunk of views, convolves them by FFT, and packs them for a backprojector.
 *
 * The FFT convolves a view without its two end values. Each end enters as its value times a tabulated response:
 * the kernel's step response for edge padding, the kernel itself for zero padding. */
#pragma once

#include "primitives/packed_views.h"
#include "primitives/planes.h"

/* The chunks of a slab come in order, from slot 0. */
typedef struct {
    Planes in; /* with no gaps between the lines of a plane */
    Span sinograms, slots;
    int views, columns;
    Overlap overlap;
    int length;            /* of the FFT */
    const float *response; /* `length` complex numbers, with the FFT pair's 1/length; may be NULL */
    const float *ends;     /* per bin, the responses to the view's first and last value */
    int first_column;      /* without a response nothing is convolved, and bin j is column first_column + j */
    PackedViews out;
    /* If it has a base, all slots go here at once, unweighted, with a line for each view. It may be `in`. Of `out`,
     * only the stride and the weights are then read. */
    Planes unpacked;
    void *scratch; /* zeroed once */
} FilterJob;
