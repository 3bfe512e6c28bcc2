/* The cosine transform of profiles, as FFTW's REDFT10 defines it, and its inverse. It needs no padding. */
#pragma once

#include "analysis/center/fft.h"

typedef struct {
    Fft fft;
    float complex *turns; /* 2 exp(-i pi k / (2 length)) */
} Cosine;

/* cosine_destroy() is due after a failure too. */
bool cosine_create(int length, Cosine *cosine, Error *error) MUST_CHECK;
void cosine_destroy(Cosine *cosine);

/* In place. `scratch` holds two arrays from fft_allocate(). */
void cosine_forward(const Cosine *cosine, float *values, float *scratch);
void cosine_backward(const Cosine *cosine, float *values, float *scratch);
