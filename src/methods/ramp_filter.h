/* The filter's kernel, in double precision, and the tables that make an FFT apply it as a linear convolution. */
#pragma once

#include "base/column.h"
#include "base/heap.h"
#include "base/span.h"
#include "params/settings.h"

typedef struct {
    const ReconstructionSettings *settings; /* the filter, its cutoff and its padding */
    const Column *window;                   /* from 0 to Nyquist, in place of a named one; may be empty */
    int columns;
    /* Makes up for a cubic resampling of the filtered views. With s = sin^2(pi f), it multiplies the window by
     * 1 + emphasis s^2, which is the shape of that loss. A window that is open at Nyquist also passes the aliases that
     * sharpen an edge in a direct sum, and that resampling drops. In that measure, s takes the place of s^2. */
    double emphasis;
} RampShape;

/* As in a FilterJob. */
typedef struct {
    int length;
    float *response, *ends;
    float gain; /* no filtered value is larger than this times the view's largest */
} RampFilter;

/* For filtered views over these `bins`, which count like the sinogram's columns and may reach beyond them. */
bool ramp_filter_create(const RampShape *shape, Span bins, RampFilter *filter, Heap *heap, Error *error) MUST_CHECK;
