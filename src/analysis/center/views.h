/* The sinograms as the search reads them: in order of angle, without stripes and spikes, and with shifts undone. */
#pragma once

#include <math.h>

#include "analysis/center/search.h"
#include "base/sizes.h"

static const double ROUNDING = 1e-5; /* differences below this share of a row's level are rounding errors */

/* Twice the half column on the detector that is nearest to `center`. */
static inline int nearest_twice(int width, double center) {
    return (int)lround(2 * fmax(0, fmin(width - 1, center)));
}

/* The first of the columns that both sides cover, `margin` from the detector's ends. The last is `twice` minus it. */
static inline int overlap_start(int width, int margin, int twice) {
    return max_int(margin, twice - (width - 1 - margin));
}

typedef struct {
    double angle; /* from 0, which is the first view after the widest gap, to below 2 pi */
    int view;
} Direction;

typedef struct {
    const CenterSearch *search;
    Direction *order;  /* ascending */
    double mean_shift; /* views are aligned to it, so a centre found in them is too large by this much */
    float *means;      /* [row][width]: the mean view */
    float *stripes;    /* [row][width]: the part of it that is taken for stripes */
    float *ceilings;   /* [row]: values are held below this */
    float *levels;     /* [row]: the largest magnitude in the mean view */
    bool *moves;       /* [row]: something changes with the angle, beyond noise */
} Views;

/* views_close() is due after a failure too. */
bool views_open(const CenterSearch *search, Pool *pool, Views *views, Error *error) MUST_CHECK;
void views_close(Views *views);

/* Adds `weight` times the view at `position` in the order to `sum`. `scratch` holds two views. */
void views_add(const Views *views, int row, int position, float weight, float *scratch, float *sum);

bool views_show_motion(const Views *views);

/* How much the level of the row's mean view differs between the two halves of the overlap, over the view's range. */
double views_asymmetry(const Views *views, int row, double center);

/* Whether the row's mean view is that of a body centred on `center`, rather than of stripes or an uneven beam. */
bool views_show_centred_body(const Views *views, int row, double center);

/* The mean view's average over the overlap about `center`, as a fraction of the highest level of any row. */
double views_overlap_share(const Views *views, int row, double center);
