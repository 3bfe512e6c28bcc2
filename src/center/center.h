/* Finds the rotation axis from a few sinograms. It runs on the host, so every back end gets the same number. */
#ifndef RECON_CENTER_CENTER_H
#define RECON_CENTER_CENTER_H

#include "base/pool.h"

typedef struct {
    const float *sinograms; /* [row_count][views][width]: finite line integrals, unbinned, with their stripes */
    const int *rows;        /* the detector row of each, ascending */
    int row_count, views, width;
    const double *angles; /* radians, in any order, over any span */
    const double *shifts; /* per view, added to its centre; may be NULL */
} CenterSearch;

/* The axis's column, to a hundredth of a pixel, whatever the pool's size. Warns when it drifts with the row.
 * When the data cannot decide, STATUS_INPUT with the advice to use --sweep. */
bool center_find(const CenterSearch *search, Pool *pool, double *center, Error *error) MUST_CHECK;

#endif
