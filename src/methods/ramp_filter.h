/* The filter's kernel, in double precision, and the tables that make an FFT apply it as a linear convolution. */
#pragma once

#include "base/column.h"
#include "base/heap.h"
#include "base/span.h"
#include "params/settings.h"

/* A factor on the window, at a frequency from 0 to 1/2. It is 1 at 0. `window_at_nyquist` is from 0 to 1. */
typedef double (*RampEmphasis)(double frequency, double window_at_nyquist);

typedef struct {
    const ReconstructionSettings *settings; /* the filter, its cutoff and its padding */
    const Column *window;                   /* from 0 to Nyquist, in place of a named one; may be empty */
    int columns;
    RampEmphasis emphasis; /* may be NULL */
} RampShape;

/* As in a FilterJob. */
typedef struct {
    int length;
    float *response, *ends;
    float gain; /* no filtered value is larger than this times the view's largest */
} RampFilter;

/* For filtered views over these `bins`, which count like the sinogram's columns and may reach beyond them. */
bool ramp_filter_create(const RampShape *shape, Span bins, RampFilter *filter, Heap *heap, Error *error) MUST_CHECK;
