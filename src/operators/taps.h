/* The weights of a convolution along one axis. */
#pragma once

#include "backend/arena.h"

typedef struct {
    int radius;
    float *values; /* 2 radius + 1 */
} Taps;

/* A unit-sum Gaussian of radius ceil(sigma sqrt(-2 ln epsilon)). */
bool taps_gaussian(double sigma, double epsilon, Taps *taps, Heap *heap, Error *error) MUST_CHECK;

/* Points `taps` at a copy in device memory. */
void taps_reserve(Taps *taps, Arena *arena);
