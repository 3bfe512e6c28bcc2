/* What the examination saw, for the report. */
#pragma once

#include "volume/picture.h"

/* A part that was not measured has no values, or is NAN. */
typedef struct {
    int views;
    const int *frames;   /* per view, its number as input.exclude counts */
    const float *levels; /* per view, its mean transmission, or for stored line integrals their mean */
    const bool *odd;     /* per view: without beam, saturated or repeated */
    int sinogram_row;
    Thumbnail sinogram;    /* line integrals, a line for each view */
    Thumbnail opposite[2]; /* a view, and the one opposite it mirrored about the centre in use; of equal size */
    double found_center, center_deviation, tilt_deg;
} ScanSummary;
