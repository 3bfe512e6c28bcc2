#include "analysis/center/refine.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/center/thresholds.h"

enum { MAX_STEPS = 24 };
static const double SETTLED = 0.004; /* pixels in one step */

typedef struct {
    const Pairs *pairs;
    const CenterSearch *search;
    Fft fft;
    MeasureDisplacement measure;
    AxisLine axis;
    Displacement *rows;
} Refinement;

static bool measure_row(void *context, int row, int thread, Error *error) {
    (void)thread;
    const Refinement *refinement = context;
    const double center = axis_column(refinement->axis, refinement->search->rows[row]);
    return refinement->measure(refinement->pairs, &refinement->fft, row, center, &refinement->rows[row], error);
}

static double weight_of(const Displacement *displacement) {
    return 1 / (displacement->variance + LEAST_DEVIATION * LEAST_DEVIATION);
}

static double row_center(const Refinement *refinement, int row) {
    const double distance = refinement->rows[row].distance, reach = refinement->rows[row].reach;
    return axis_column(refinement->axis, refinement->search->rows[row]) + fmax(-reach, fmin(reach, distance));
}

/* Errors of extrapolation are alike in all rows, so they do not average out; the controls show their size. */
static double shared_variance(const Refinement *refinement, double total_weight) {
    const Pairs *pairs = refinement->pairs;
    double variance = 0;
    for (int control = 0; control < pairs->controls; control++) {
        double mean = 0;
        for (int row = 0; row < pairs->views->row_count; row++)
            mean += weight_of(&refinement->rows[row]) * refinement->rows[row].controls[control] / total_weight;
        variance += mean * mean / pairs->controls;
    }
    return variance;
}

static AxisFit fit_line(const Refinement *refinement) {
    const CenterSearch *search = refinement->search;
    double total = 0, mean_row = 0, mean_center = 0, spread = 0, covariance = 0, scatter = 0;
    int rows = 0;
    for (int row = 0; row < search->row_count; row++) {
        const double weight = weight_of(&refinement->rows[row]);
        rows += weight > 0;
        total += weight;
        mean_row += weight * search->rows[row];
        mean_center += weight * row_center(refinement, row);
    }
    if (!(total > 0)) return (AxisFit){refinement->axis, INFINITY};
    AxisLine axis = {.center = mean_center / total, .row = mean_row / total, .slope = search->slope};
    for (int row = 0; row < search->row_count; row++) {
        const double weight = weight_of(&refinement->rows[row]);
        const double dz = search->rows[row] - axis.row,
                     du = row_center(refinement, row) - axis_column(axis, search->rows[row]);
        spread += weight * dz * dz;
        covariance += weight * dz * du;
        scatter += weight * du * du;
    }
    /* A further slope must be significant both by the rows' own variances and by their scatter about it. */
    const double explained = rows > 1 && spread > 0 ? covariance * covariance / spread : 0;
    const bool tilted = explained > SLOPE_SIGMAS * SLOPE_SIGMAS * fmax(1, (scatter - explained) / max_int(1, rows - 2));
    if (tilted) axis.slope += covariance / spread;
    const double excess = fmax(1, (scatter - (tilted ? explained : 0)) / max_int(1, rows - 1 - tilted));
    return (AxisFit){axis, sqrt(fmax(excess / total, shared_variance(refinement, total)))};
}

static bool iterate(Refinement *refinement, Pool *pool, AxisFit *fit, Error *error) {
    const CenterSearch *search = refinement->search;
    double moved = INFINITY;
    for (int step = 0; step < MAX_STEPS && moved > SETTLED; step++) {
        if (!pool_run(pool, search->row_count, measure_row, refinement, error)) return false;
        *fit = fit_line(refinement);
        moved =
            fabs(fit->axis.center - axis_column(refinement->axis, fit->axis.row)) +
            fabs(fit->axis.slope - refinement->axis.slope) * (search->rows[search->row_count - 1] - search->rows[0]);
        refinement->axis = fit->axis;
    }
    fit->deviation = hypot(fit->deviation, moved);
    return true;
}

bool refine_axis(const Pairs *pairs, AxisLine start, MeasureDisplacement measure, Pool *pool, AxisFit *fit,
                 Error *error) {
    const Views *views = pairs->views;
    const int overlap = (int)(2 * fmin(start.center, views->width - 1 - start.center));
    Refinement refinement = {.pairs = pairs, .search = views->search, .measure = measure, .axis = start};
    refinement.rows = allocate(views->row_count, sizeof *refinement.rows, error);
    const bool ok =
        refinement.rows && fft_create(overlap + 6, &refinement.fft, error) && iterate(&refinement, pool, fit, error);
    fft_destroy(&refinement.fft);
    free(refinement.rows);
    return ok;
}
