/* Compares the overlap's moments: its coefficients in a few orthogonal polynomials. A faint sample keeps those when
 * noise hides its details. The pairs must hold only what moves. */
#pragma once

#include "analysis/center/refine.h"

typedef struct {
    double even, odd; /* log likelihood ratios, from the moments that a mirror keeps and from those that it flips */
    double misfit;    /* the worst of the low degrees' mismatches, over that of the high ones, which is noise */
    double excess;    /* the low degrees' chi-square, less what noise explains */
} MomentMatch;

bool displacement_by_moments(const Pairs *pairs, const Fft *fft, int row, double center, Displacement *result,
                             Error *error) MUST_CHECK;

bool match_moments(const Pairs *pairs, AxisLine axis, MomentMatch *match, Error *error) MUST_CHECK;

/* Replaces `axis` with an upright one near an end of the detector, if the moments match better there. */
bool seek_short_overlap(const Pairs *pairs, AxisLine *axis, Error *error) MUST_CHECK;
