/* Newton's method on a line through the rows' own centres, each weighted by its precision. */
#include <math.h>
#include <stdlib.h>

#include "analysis/center/axis.h"

enum { FULL_STEPS = 10, MAX_STEPS = 24 };
static const double LEAST_DEVIATION = 0.03; /* pixels: no row is trusted further, so none rules alone */

typedef struct {
    Comparison comparison;
    OffsetMeasure measure;
    Axis axis;
    RowOffset *offsets;
} Refinement;

static bool measure_row(void *context, int row, int thread, Error *error) {
    (void)thread;
    const Refinement *refinement = context;
    const int detector_row = refinement->comparison.pairs->views->search->rows[row];
    return refinement->measure(&refinement->comparison, row, axis_column(refinement->axis, detector_row),
                               &refinement->offsets[row], error);
}

static double weight_of(const RowOffset *offset) {
    return 1 / (offset->variance + LEAST_DEVIATION * LEAST_DEVIATION);
}

static double row_center(const Refinement *refinement, int row) {
    const RowOffset *offset = &refinement->offsets[row];
    const int detector_row = refinement->comparison.pairs->views->search->rows[row];
    return axis_column(refinement->axis, detector_row) + fmax(-offset->reach, fmin(offset->reach, offset->offset));
}

/* Errors of extrapolation are alike in all rows, so they do not average out; the controls show their size. */
static double shared_variance(const Refinement *refinement, double total_weight) {
    const Pairs *pairs = refinement->comparison.pairs;
    double variance = 0;
    for (int control = 0; control < pairs->controls; control++) {
        double mean = 0;
        for (int row = 0; row < pairs->views->search->row_count; row++)
            mean += weight_of(&refinement->offsets[row]) * refinement->offsets[row].controls[control] / total_weight;
        variance += mean * mean / pairs->controls;
    }
    return variance;
}

static AxisFit fit_line(const Refinement *refinement) {
    const CenterSearch *search = refinement->comparison.pairs->views->search;
    double total = 0, mean_row = 0, mean_center = 0, spread = 0, covariance = 0, scatter = 0;
    int rows = 0;
    for (int row = 0; row < search->row_count; row++) {
        const double weight = weight_of(&refinement->offsets[row]);
        rows += weight > 0;
        total += weight;
        mean_row += weight * search->rows[row];
        mean_center += weight * row_center(refinement, row);
    }
    if (!(total > 0)) return (AxisFit){refinement->axis, INFINITY};
    Axis axis = {.center = mean_center / total, .row = mean_row / total};
    for (int row = 0; row < search->row_count; row++) {
        const double weight = weight_of(&refinement->offsets[row]);
        const double dz = search->rows[row] - axis.row, du = row_center(refinement, row) - axis.center;
        spread += weight * dz * dz;
        covariance += weight * dz * du;
        scatter += weight * du * du;
    }
    /* The slope must explain four standard errors, by the rows' own variances and by their scatter about it. */
    const double explained = rows > 1 && spread > 0 ? covariance * covariance / spread : 0;
    const bool tilted = explained > 16 * fmax(1, (scatter - explained) / max_int(1, rows - 2));
    if (tilted) axis.slope = covariance / spread;
    const double excess = fmax(1, (scatter - (tilted ? explained : 0)) / max_int(1, rows - 1 - tilted));
    return (AxisFit){axis, sqrt(fmax(excess / total, shared_variance(refinement, total)))};
}

static bool iterate(Refinement *refinement, Pool *pool, AxisFit *fit, Error *error) {
    const CenterSearch *search = refinement->comparison.pairs->views->search;
    double moved = INFINITY;
    for (int step = 0; step < MAX_STEPS && moved > 0.004; step++) {
        if (!pool_run(pool, search->row_count, measure_row, refinement, error)) return false;
        *fit = fit_line(refinement);
        moved =
            fabs(fit->axis.center - axis_column(refinement->axis, fit->axis.row)) +
            fabs(fit->axis.slope - refinement->axis.slope) * (search->rows[search->row_count - 1] - search->rows[0]);
        /* The weights change with the axis, which can make full steps swing. */
        if (step >= FULL_STEPS)
            fit->axis.center = (fit->axis.center + axis_column(refinement->axis, fit->axis.row)) / 2;
        refinement->axis = fit->axis;
    }
    fit->deviation = hypot(fit->deviation, moved);
    return true;
}

bool refine_axis(const Pairs *pairs, Axis start, OffsetMeasure measure, Pool *pool, AxisFit *fit, Error *error) {
    const CenterSearch *search = pairs->views->search;
    const int overlap = (int)(2 * fmin(start.center, search->width - 1 - start.center));
    Refinement refinement = {{.pairs = pairs}, measure, start, allocate(search->row_count, sizeof(RowOffset), error)};
    const bool ok = refinement.offsets && fft_create(overlap + 6, &refinement.comparison.fft, error) &&
                    iterate(&refinement, pool, fit, error);
    fft_destroy(&refinement.comparison.fft);
    free(refinement.offsets);
    return ok;
}
