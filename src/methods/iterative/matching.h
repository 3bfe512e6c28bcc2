/* Projection matching: finds the column of the axis in each view, as that which makes the views fit one set of slices.
 *
 * It minimises r' F r over the slices u and the centres, where r is the view, read about its centre, less A u. The
 * slices take accelerated gradient steps. Moving a centre by h adds about h d to r, where d is the slope of A u, so
 * before each step every centre moves by -r'F d / d'F d. A window fades r and d at those ends of the detector that cut
 * the sample off. */
#pragma once

#include "methods/iterative/projection.h"

enum { MOST_BANDS = 16, MATCHED_PARTS = 2 };

typedef struct {
    const Geometry *geometry; /* for the angles and their weights */
    const float *sinograms;   /* [band][view][column], smooth enough to be interpolated */
    int bands, columns;
    int split;   /* the bands from this one on are a second part, with centres of its own */
    bool cut[2]; /* whether the sample reaches past the first column, and past the last */
    int field_size;
} MatchingInput;

static inline int matching_parts(const MatchingInput *input) {
    return input->split < input->bands ? MATCHED_PARTS : 1;
}

typedef struct {
    double *centers;            /* [part][view]: where to start, and then the result */
    double misfits[MOST_BANDS]; /* r'F r at the end */
    bool converged;             /* the slices fit better than none */
} Matching;

typedef struct {
    Device *device;
    int64_t memory; /* the bytes that may be taken on it */
} MatchingDevice;

/* Fits slices to the views twice: about the centres of `held`, and with those of `moved` free to move. */
bool match_projections(const MatchingInput *input, MatchingDevice on, Matching *held, Matching *moved,
                       Error *error) MUST_CHECK;

/* Bands that fit worse than the median one, as where a holder leaves the field, count for less. */
void weigh_bands(const double *misfits, int bands, double weights[MOST_BANDS]);
