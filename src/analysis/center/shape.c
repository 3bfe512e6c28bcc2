/* Each side is fitted with orthonormal polynomials over the overlap. If the axis is d away, the sides' difference is 2
 * d times the slope of their mean. Degree 0 is left out, so that the beam's level does not matter. */
#include "analysis/center/shape.h"

#include <math.h>
#include <stdlib.h>

enum { DEGREES = 12, LOW_DEGREES = 5, LEAST_COLUMNS = DEGREES + 2, LEAST_PAIRS = 16, MAX_GUESSES = 32 };
static const double GUESS_RATIO = 0.9;

/* One pair's coefficients, with the second side mirrored. Noise is alike in both and independent. */
typedef struct {
    double mean[DEGREES], gap[DEGREES]; /* (a + b) / 2 and (a - b) / 2 */
    double slope[DEGREES];              /* of the mean, with its noise filtered out */
} Terms;

typedef struct {
    int count;
    double derivative[DEGREES][DEGREES];      /* [j][k]: polynomial j's part in the slope of polynomial k */
    double power[DEGREES], mismatch[DEGREES]; /* mean squares of `mean` and `gap` */
    double least_mismatch;
    Terms terms[MAX_PAIRS];
} Shape;

/* Gram's polynomials obey x p(k) = step(k + 1) p(k + 1) + step(k) p(k - 1), for x from the middle column. */
static double recurrence_step(int columns, int degree) {
    const double k = degree, n = columns;
    return k / 2 * sqrt((n * n - k * k) / (4 * k * k - 1));
}

/* Fills basis[column][degree]. */
static void make_basis(int columns, double *basis, Shape *shape) {
    double steps[DEGREES] = {0};
    for (int k = 1; k < DEGREES; k++) steps[k] = recurrence_step(columns, k);
    for (int u = 0; u < columns; u++) {
        const double x = u - (columns - 1) / 2.0;
        double *values = basis + (int64_t)u * DEGREES, slopes[DEGREES] = {0};
        values[0] = 1 / sqrt(columns);
        for (int k = 0; k + 1 < DEGREES; k++) {
            const int before = max_int(0, k - 1);
            values[k + 1] = (x * values[k] - steps[k] * values[before]) / steps[k + 1];
            slopes[k + 1] = (values[k] + x * slopes[k] - steps[k] * slopes[before]) / steps[k + 1];
        }
        for (int j = 0; j < DEGREES; j++)
            for (int k = j + 1; k < DEGREES; k++) shape->derivative[j][k] += values[j] * slopes[k];
    }
}

static void project(const float *first, const float *second, const double *basis, int columns, Terms *terms) {
    for (int u = 0; u < columns; u++) {
        const double a = first[u], b = second[columns - 1 - u], *values = basis + (int64_t)u * DEGREES;
        for (int k = 0; k < DEGREES; k++) {
            terms->mean[k] += (a + b) / 2 * values[k];
            terms->gap[k] += (a - b) / 2 * values[k];
        }
    }
}

static void measure_powers(Shape *shape) {
    for (int k = 1; k < DEGREES; k++) {
        shape->power[k] = shape->mismatch[k] = shape->least_mismatch;
        for (const Terms *terms = shape->terms; terms < shape->terms + shape->count; terms++) {
            shape->power[k] += terms->mean[k] * terms->mean[k] / shape->count;
            shape->mismatch[k] += terms->gap[k] * terms->gap[k] / shape->count;
        }
    }
}

/* Wiener's filter, less what chance would let through. */
static void find_slopes(Shape *shape) {
    for (int k = 2; k < DEGREES; k++) {
        const double kept = fmax(0, 1 - shape->mismatch[k] / shape->power[k] * (1 + 3 / sqrt(shape->count)));
        for (Terms *terms = shape->terms; terms < shape->terms + shape->count; terms++)
            for (int j = 1; j < k; j++) terms->slope[j] += shape->derivative[j][k] * kept * terms->mean[k];
    }
}

/* The count is 0 if there is too little to describe. */
static bool describe_shape(const Pairs *pairs, int row, int twice, Shape *shape, Error *error) {
    const int first = overlap_start(pairs->views->search->width, 0, twice), columns = twice - 2 * first + 1;
    const double rounding = ROUNDING * pairs->views->levels[row];
    *shape = (Shape){.least_mismatch = rounding * rounding};
    if (columns < LEAST_COLUMNS || pairs->count < LEAST_PAIRS || !(rounding > 0)) return true;
    double *basis = allocate((int64_t)columns * DEGREES, sizeof *basis, error);
    if (!basis) return false;
    make_basis(columns, basis, shape);
    shape->count = pairs->count;
    for (int pair = 0; pair < pairs->count; pair++)
        project(pairs_profile(pairs, row, pair, 0) + first, pairs_profile(pairs, row, pair, 1) + first, basis, columns,
                &shape->terms[pair]);
    free(basis);
    measure_powers(shape);
    find_slopes(shape);
    return true;
}

/* A mismatch that lasts from pair to pair, as a drifting beam's does, averages out more slowly than noise. */
static double lasting_mismatch(const Shape *shape, int k) {
    double lag = 0;
    for (int pair = 1; pair < shape->count; pair++) lag += shape->terms[pair].gap[k] * shape->terms[pair - 1].gap[k];
    lag = fmax(0, lag / (shape->count * shape->mismatch[k]));
    return shape->mismatch[k] * (1 + lag) / (1 - lag);
}

/* Weighted least squares for gap = -d slope. */
static RowOffset solve(const Shape *shape) {
    double score = 0, information = 0;
    for (int k = 1; k < DEGREES && shape->count > 0; k++) {
        const double weight = 1 / lasting_mismatch(shape, k);
        for (const Terms *terms = shape->terms; terms < shape->terms + shape->count; terms++) {
            score -= weight * terms->slope[k] * terms->gap[k];
            information += weight * terms->slope[k] * terms->slope[k];
        }
    }
    if (!(information > 0)) return (RowOffset){.variance = INFINITY};
    return (RowOffset){.offset = score / information, .variance = 1 / information};
}

bool measure_shape_offset(const Comparison *comparison, int row, double center, RowOffset *offset, Error *error) {
    const int width = comparison->pairs->views->search->width, twice = nearest_twice(width, center);
    Shape shape;
    if (!describe_shape(comparison->pairs, row, twice, &shape, error)) return false;
    *offset = solve(&shape);
    offset->offset += twice / 2.0 - center;
    offset->reach = fmin(center, width - 1 - center) / 4;
    return true;
}

/* Moves the axis by a fraction of a pixel. */
static void shift_shape(Shape *shape, double offset) {
    for (Terms *terms = shape->terms; terms < shape->terms + shape->count; terms++)
        for (int k = 1; k < DEGREES; k++) terms->gap[k] += offset * terms->slope[k];
    measure_powers(shape);
}

/* For a correlation r, each pair gives -log(1 - r^2) / 2 nats. Chance gives about one in all. */
static double degree_evidence(const Shape *shape, int k) {
    const double r = fmax(0, (shape->power[k] - shape->mismatch[k]) / (shape->power[k] + shape->mismatch[k]));
    return fmax(0, -shape->count * log1p(-fmin(r * r, 0.999)) / 2 - 1);
}

bool match_shapes(const Pairs *pairs, Axis axis, ShapeMatch *match, Error *error) {
    const CenterSearch *search = pairs->views->search;
    double misfits[LOW_DEGREES] = {0};
    int rows = 0;
    *match = (ShapeMatch){0};
    for (int row = 0; row < search->row_count; row++) {
        const double center = axis_column(axis, search->rows[row]);
        const int twice = nearest_twice(search->width, center);
        Shape shape;
        if (!describe_shape(pairs, row, twice, &shape, error)) return false;
        if (shape.count == 0) continue;
        shift_shape(&shape, center - twice / 2.0);
        double noise = 0;
        for (int k = LOW_DEGREES; k < DEGREES; k++) noise += shape.mismatch[k] / (DEGREES - LOW_DEGREES);
        for (int k = 1; k < LOW_DEGREES; k++) {
            *(k % 2 ? &match->odd : &match->even) += degree_evidence(&shape, k);
            misfits[k] += shape.mismatch[k] / noise;
        }
        rows++;
    }
    for (int k = 1; rows > 0 && k < LOW_DEGREES; k++) match->misfit = fmax(match->misfit, misfits[k] / rows);
    return true;
}

typedef struct {
    const Pairs *pairs;
    Axis axes[2 * MAX_GUESSES]; /* at the left and the right end in turn */
    ShapeMatch matches[2 * MAX_GUESSES];
} Guesses;

static bool match_guess(void *context, int guess, int thread, Error *error) {
    (void)thread;
    Guesses *guesses = context;
    return match_shapes(guesses->pairs, guesses->axes[guess], &guesses->matches[guess], error);
}

/* Broad shapes still resemble each other when the overlap is wrong by a tenth, so its length grows in such steps. */
bool guess_axes_from_shapes(const Pairs *pairs, double row, Pool *pool, Axis ends[2], Error *error) {
    const int width = pairs->views->search->width;
    Guesses guesses = {.pairs = pairs};
    int count = 0;
    for (; count < 2 * MAX_GUESSES; count++) {
        const double radius = width / 8.0 * pow(GUESS_RATIO, count >> 1);
        if (2 * radius + 1 < LEAST_COLUMNS) break;
        guesses.axes[count] = (Axis){count % 2 ? width - 1 - radius : radius, row, 0};
    }
    if (!pool_run(pool, count, match_guess, &guesses, error)) return false;
    double most[2] = {0};
    ends[0] = ends[1] = (Axis){.row = row};
    for (int guess = 0; guess < count; guess++) {
        const ShapeMatch *match = &guesses.matches[guess];
        const double merit = (match->even + match->odd) / fmax(1, match->misfit);
        if (merit <= most[guess % 2]) continue;
        most[guess % 2] = merit;
        ends[guess % 2] = guesses.axes[guess];
    }
    return true;
}
