/* The sinograms as the search reads them: lit columns only, in order of angle, without stripes, spikes and shifts. */
#pragma once

#include "analysis/center/search.h"
#include "base/sizes.h"
#include "base/span.h"
#include "geometry/angles.h"

/* What one detector row shows over the whole scan. */
typedef struct {
    float *mean, *stripes; /* [width]: their sum is the mean view */
    float level, contrast; /* the mean view's largest magnitude, and the range of `mean` */
    float ceiling;         /* values are held below this */
    bool moves;            /* something changes with the angle, beyond noise */
} RowSummary;

typedef struct {
    const CenterSearch *search;
    int count, row_count;
    int first_lit, width;  /* the columns of the sinograms that are used; all other columns count from the first */
    Direction *order;      /* [count], ascending from 0 after the widest gap; an index into it is a "position" */
    RowSummary *summaries; /* [row_count] */
    double mean_shift;     /* views are aligned to it, so a centre found in them is too large by this much */
    bool moves;            /* in any row */
} Views;

/* views_close() is due after a failure too. */
bool views_open(const CenterSearch *search, Span lit, Pool *pool, Views *views, Error *error) MUST_CHECK;
void views_close(Views *views);

/* Adds `weight` times the view at `position` to `sum`. `scratch` holds two views. */
void views_add(const Views *views, int row, int position, float weight, float *scratch, float *sum);

/* The detector's column for a centre found in the views. */
double views_detector_column(const Views *views, double center);

/* Twice the half column that is nearest to `center`. Mirrored about it, column u falls on column `twice` - u. */
int views_nearest_twice(const Views *views, double center);

/* The first column that lies `margin` from the ends both as it is and mirrored. The last is `twice` minus it. */
int views_overlap_start(const Views *views, int margin, int twice);
