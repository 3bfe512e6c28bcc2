/* Each side is fitted with orthonormal polynomials over the overlap. If the axis is d away, the sides' difference is 2
 * d times the slope of their mean. Degree 0 is left out, so that the beam's level does not matter. */
#include "analysis/center/moments.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/center/thresholds.h"

enum { DEGREES = 12, LOW_DEGREES = 5, LEAST_COLUMNS = DEGREES + 2, LEAST_PAIRS = 16 };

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
} Moments;

/* Gram's polynomials obey x p(k) = step(k + 1) p(k + 1) + step(k) p(k - 1), for x from the middle column. */
static double recurrence_step(int columns, int degree) {
    const double k = degree, n = columns;
    return k / 2 * sqrt((n * n - k * k) / (4 * k * k - 1));
}

/* Fills basis[column][degree]. */
static void make_basis(int columns, double *basis, Moments *moments) {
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
            for (int k = j + 1; k < DEGREES; k++) moments->derivative[j][k] += values[j] * slopes[k];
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

static void measure_powers(Moments *moments) {
    for (int k = 1; k < DEGREES; k++) {
        moments->power[k] = moments->mismatch[k] = moments->least_mismatch;
        for (const Terms *terms = moments->terms; terms < moments->terms + moments->count; terms++) {
            moments->power[k] += terms->mean[k] * terms->mean[k] / moments->count;
            moments->mismatch[k] += terms->gap[k] * terms->gap[k] / moments->count;
        }
    }
}

/* Wiener's filter, less what chance would let through. */
static void find_slopes(Moments *moments) {
    for (int k = 2; k < DEGREES; k++) {
        const double kept = fmax(0, 1 - moments->mismatch[k] / moments->power[k] * (1 + 3 / sqrt(moments->count)));
        for (Terms *terms = moments->terms; terms < moments->terms + moments->count; terms++)
            for (int j = 1; j < k; j++) terms->slope[j] += moments->derivative[j][k] * kept * terms->mean[k];
    }
}

/* The count is 0 if there is too little to describe. */
static bool measure_moments(const Pairs *pairs, int row, int twice, Moments *moments, Error *error) {
    const int first = views_overlap_start(pairs->views, 0, twice), columns = twice - 2 * first + 1;
    const double rounding = ROUNDING * pairs->views->summaries[row].level;
    *moments = (Moments){.least_mismatch = rounding * rounding};
    if (columns < LEAST_COLUMNS || pairs->count < LEAST_PAIRS || !(rounding > 0)) return true;
    double *basis = allocate((int64_t)columns * DEGREES, sizeof *basis, error);
    if (!basis) return false;
    make_basis(columns, basis, moments);
    moments->count = pairs->count;
    for (int pair = 0; pair < pairs->count; pair++)
        project(pairs_profile(pairs, row, pair, 0) + first, pairs_profile(pairs, row, pair, 1) + first, basis, columns,
                &moments->terms[pair]);
    free(basis);
    measure_powers(moments);
    find_slopes(moments);
    return true;
}

/* Weighted least squares for gap = -d slope. */
static Displacement solve(const Moments *moments) {
    double score = 0, information = 0;
    for (int k = 1; k < DEGREES && moments->count > 0; k++) {
        const double weight = 1 / moments->mismatch[k];
        for (const Terms *terms = moments->terms; terms < moments->terms + moments->count; terms++) {
            score -= weight * terms->slope[k] * terms->gap[k];
            information += weight * terms->slope[k] * terms->slope[k];
        }
    }
    if (!(information > 0)) return (Displacement){.variance = INFINITY};
    return (Displacement){.distance = score / information, .variance = 1 / information};
}

bool displacement_by_moments(const Pairs *pairs, const Fft *fft, int row, double center, Displacement *result,
                             Error *error) {
    (void)fft;
    const int twice = views_nearest_twice(pairs->views, center);
    Moments moments;
    if (!measure_moments(pairs, row, twice, &moments, error)) return false;
    *result = solve(&moments);
    result->distance += twice / 2.0 - center;
    result->reach = fmin(center, pairs->views->width - 1 - center) / 4;
    return true;
}

/* Moves the axis by a fraction of a pixel. */
static void shift_moments(Moments *moments, double distance) {
    for (Terms *terms = moments->terms; terms < moments->terms + moments->count; terms++)
        for (int k = 1; k < DEGREES; k++) terms->gap[k] += distance * terms->slope[k];
    measure_powers(moments);
}

/* For a correlation r, each pair adds -log(1 - r^2) / 2 to the log likelihood ratio. Chance gives about one in all. */
static double degree_likelihood(const Moments *moments, int k) {
    const double r = fmax(0, (moments->power[k] - moments->mismatch[k]) / (moments->power[k] + moments->mismatch[k]));
    return fmax(0, -moments->count * log1p(-fmin(r * r, 0.999)) / 2 - 1);
}

bool match_moments(const Pairs *pairs, AxisLine axis, MomentMatch *match, Error *error) {
    const CenterSearch *search = pairs->views->search;
    double misfits[LOW_DEGREES] = {0};
    int rows = 0;
    *match = (MomentMatch){0};
    for (int row = 0; row < search->row_count; row++) {
        const double center = axis_column(axis, search->rows[row]);
        const int twice = views_nearest_twice(pairs->views, center);
        Moments moments;
        if (!measure_moments(pairs, row, twice, &moments, error)) return false;
        if (moments.count == 0) continue;
        shift_moments(&moments, center - twice / 2.0);
        double noise = 0;
        for (int k = LOW_DEGREES; k < DEGREES; k++) noise += moments.mismatch[k] / (DEGREES - LOW_DEGREES);
        for (int k = 1; k < LOW_DEGREES; k++) {
            *(k % 2 ? &match->odd : &match->even) += degree_likelihood(&moments, k);
            misfits[k] += moments.mismatch[k] / noise;
        }
        rows++;
    }
    for (int k = 1; rows > 0 && k < LOW_DEGREES; k++) {
        match->misfit = fmax(match->misfit, misfits[k] / rows);
        match->excess += pairs->count * fmax(0, misfits[k] - rows);
    }
    return true;
}

static double merit_of(MomentMatch match) {
    return (match.even + match.odd) / fmax(1, match.misfit);
}

/* Moments still resemble each other when the overlap is wrong by a tenth, so its length shrinks in such steps. */
bool seek_short_overlap(const Pairs *pairs, AxisLine *axis, Error *error) {
    const int width = pairs->views->width;
    MomentMatch best, match;
    if (!match_moments(pairs, *axis, &best, error)) return false;
    for (int columns = width / 4; columns >= LEAST_COLUMNS; columns -= columns / 10)
        for (int end = 0; end < 2; end++) {
            const AxisLine line = {.center = end ? width - 1 - columns / 2.0 : columns / 2.0,
                                   .row = axis->row,
                                   .slope = pairs->views->search->slope};
            if (!match_moments(pairs, line, &match, error)) return false;
            if (merit_of(match) <= merit_of(best)) continue;
            best = match;
            *axis = line;
        }
    return true;
}
