/* Weights that extrapolate a series of views to a seam from both sides. They come from a least-squares fit of one
 * polynomial in the angle plus a step at the seam, so the two results differ by that step: by 0 in a smooth series. */
#pragma once

#include "analysis/center/views.h"

/* Views are averaged in bins that widen away from the seam. A fit takes the nearest bins of both sides. */
enum { SEAM_BINS = 14, SEAM_DEGREES = 3, SEAM_FITS = SEAM_BINS * SEAM_DEGREES };

/* Bin b holds the views from seam_bin_start(b) up to seam_bin_start(b + 1) places away from the seam. */
static inline int seam_bin_start(int bin) {
    static const int STARTS[SEAM_BINS + 1] = {0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128};
    return STARTS[bin];
}

typedef struct {
    int nearest[2];  /* positions in the order: side 0 runs down from its one, side 1 up */
    double angle[2]; /* of the seam, as each side counts angles */
} Seam;

static inline int seam_position(const Seam *seam, int side, int distance) {
    return seam->nearest[side] + (side ? distance : -distance);
}

typedef struct {
    int bins;                    /* 0 if the angles do not determine this fit */
    float weights[2][SEAM_BINS]; /* each side's sum to 1; the step is side 0's weighted sum minus side 1's */
    double noise_gain;           /* the step's variance, for views of variance 1 */
} Extrapolation;

/* `index`, below SEAM_FITS, picks the degree and the number of bins. Fits that need more than `bins` bins are left
 * undetermined. */
Extrapolation fit_extrapolation(const Direction *order, const Seam *seam, int bins, int index);
