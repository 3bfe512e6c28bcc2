/* The sinograms that horizontal shifts are measured on: means over bands of rows. */
#pragma once

#include "methods/iterative/matching.h"

typedef struct {
    const Geometry *geometry; /* its centres are where to start */
    int count, columns;
    int binning;   /* the geometry's columns in each of these */
    float *values; /* [band][view][column] */
    bool cut[2];   /* whether the sample reaches past the first column, and past the last */
    int split;     /* the first band of the lower part; `count` if there is only one */
} Bands;

/* How many of the geometry's columns the matching has no use for apart. */
int band_binning(const Geometry *geometry);

/* Keeps only the bands in which air surrounds the sample, if there are any, and takes the air's level off each of their
 * views. Sets `cut` and `split`. */
void bands_choose(Bands *bands);
