/* A few whole views, each with the one half a turn later, binned to small pictures. */
#pragma once

#include "analysis/sinograms.h"

/* The checks take a few pairs of small pictures. The automatic tilt takes more pairs, or larger pictures. */
enum { CHECKED_OPPOSITES = 3, CHECKED_SIDE = 256, MOST_OPPOSITES = 24 };

/* Sums over the rows take all pairs, with every column but few lines. */
enum { SUMMED_LINES = 48 };
typedef enum { FOR_CHECKS, FOR_TILT, FOR_ROW_SUMS } PictureUse;

/* A direction: (1 - weight) of one view and `weight` of another. The weight may be negative. */
typedef struct {
    int views[2]; /* places in the input's selection */
    float weight;
} ViewMix;

typedef struct {
    int count;
    ViewMix chosen[MOST_OPPOSITES][2];
    int width, height, bin_width, bin_height, first_column;
    double middle; /* the pixels from the middle of the first bin down to the detector's middle row */
    /* With shifts undone, but not the tilt, and not mirrored. Square roots of the transmission, whose noise is the same
     * everywhere, unless the scan holds line integrals. */
    float *pictures[MOST_OPPOSITES][2];
} Opposites;

/* None if the scan has no opposite views or, FOR_CHECKS, if reading them would decode much of it. */
bool opposites_choose(const Sinograms *sinograms, PictureUse use, Opposites *opposites, Error *error) MUST_CHECK;

/* From a position in the pictures to one on the detector, and back. */
static inline double opposites_column(const Opposites *opposites, double x) {
    return opposites->first_column + (x + 0.5) * opposites->bin_width - 0.5;
}

static inline double opposites_x(const Opposites *opposites, double column) {
    return (column - opposites->first_column + 0.5) / opposites->bin_width - 0.5;
}
