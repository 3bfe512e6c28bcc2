/* What the centre search is given. */
#pragma once

#include "base/pool.h"

typedef struct {
    const float *sinograms; /* [row_count][views][width]: finite line integrals, unbinned, with their stripes */
    const int *rows;        /* the detector row of each, ascending */
    int row_count, views, width;
    const double *angles; /* radians, in any order, over any span */
    const double *shifts; /* per view, added to its centre; may be NULL */
    double slope;         /* the columns per row by which the axis is known to lean */
    bool summed;          /* the views are few, and sums over rows that parts of the sample enter and leave */
    int first_column; /* the detector column at which the sinograms start; results and messages count from column 0 */
} CenterSearch;
