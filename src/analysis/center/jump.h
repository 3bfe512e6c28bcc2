/* Measures the jump across a seam in a series of views: fits one polynomial in the angle to both sides, plus a step.
 * The step is a weighted sum of the views, and 0 if the series is smooth. */
#pragma once

#include "analysis/center/views.h"

/* Views are averaged in bins that widen away from the seam. A fit takes the nearest bins of both sides. */
enum { JUMP_BINS = 14, JUMP_DEGREES = 3, JUMP_FITS = JUMP_BINS * JUMP_DEGREES };

/* Bin b holds the views from jump_bin_start(b) up to jump_bin_start(b + 1) places away from the seam. */
int jump_bin_start(int bin);

typedef struct {
    int nearest[2];  /* positions in the order: side 0 runs down from its one, side 1 up */
    double angle[2]; /* of the seam, as each side counts angles */
} Seam;

static inline int seam_position(const Seam *seam, int side, int distance) {
    return seam->nearest[side] + (side ? distance : -distance);
}

typedef struct {
    int bins;                    /* 0 if the angles do not determine this fit */
    float weights[2][JUMP_BINS]; /* each side's sum to 1; the step is side 0's weighted sum minus side 1's */
    double noise_gain;           /* the step's variance, for views of variance 1 */
} JumpFit;

/* `index` is below JUMP_FITS. Fits that need more than `bins` bins are left undetermined. */
JumpFit jump_fit(const Direction *order, const Seam *seam, int bins, int index);
