/* The filter's kernel, in double precision, and the tables that make an FFT apply it as a linear convolution. */
#pragma once

#include "input/input.h"

/* As in a FilterJob. */
typedef struct {
    int length;
    float *response, *ends;
    float gain; /* no filtered value is larger than this times the view's largest */
} RampFilter;

/* For filtered views over these `bins`, which count like the sinogram's columns and may reach beyond them. */
bool ramp_filter_create(const Input *input, Span bins, RampFilter *filter, Heap *heap, Error *error) MUST_CHECK;
