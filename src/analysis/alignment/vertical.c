/* The slopes of the profiles are matched, since a change of the beam adds a constant to a profile. Each view is fitted
 * to the mean of all by Gauss-Newton steps, from coarse to fine. Rows count in inverse proportion to their scatter, so
 * those where the sample or its holder leaves the field count for little. */
#include "analysis/alignment/vertical.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/alignment/agreement.h"
#include "base/heap.h"
#include "base/log.h"
#include "base/order.h"
#include "base/span.h"

enum { ROUNDS = 8, LEAST_ROWS = 12, WIDEST_SIGMA = 16 };

/* A Gaussian is cut off at this many sigma. Its slope makes white noise alike over about as many. */
static const double REACH = 3;

/* The least fall of the misfit that counts, over what fitting one number to each view's noise gives. */
static const double SIGNIFICANT = 3;

typedef struct {
    const Profiles *profiles;
    Span rows; /* those that are compared */
    double sigma;
    double *shifts;
    float *slopes;          /* [view][row], of the shifted profiles; NAN where they are not known */
    double *mean, *weights; /* per row; a weight is 0 where the mean or its slope is not known */
    float *scatter;         /* scratch, per row */
} Fit;

/* The slope of a Gaussian, with its sum taken off, at the view's own shift. */
static bool differentiate(void *context, int view, int thread, Error *error) {
    (void)thread;
    const Fit *fit = context;
    const int rows = fit->profiles->rows, reach = (int)ceil(REACH * fit->sigma) + 1,
              whole = (int)floor(fit->shifts[view]);
    float *taps = allocate(2 * reach, sizeof *taps, error), sum = 0;
    if (!taps) return false;
    for (int i = 0; i < 2 * reach; i++) {
        const double x = (i + 1 - reach + whole - fit->shifts[view]) / fit->sigma;
        sum += taps[i] = (float)(x * exp(-x * x / 2));
    }
    const float *profile = fit->profiles->values + (int64_t)view * rows;
    for (int row = 0; row < rows; row++) {
        const int first = row + whole + 1 - reach;
        float slope = first < 0 || first + 2 * reach > rows ? NAN : 0;
        for (int i = 0; i < 2 * reach && !isnan(slope); i++)
            slope += (taps[i] - sum / (float)(2 * reach)) * profile[first + i];
        fit->slopes[(int64_t)view * rows + row] = slope;
    }
    free(taps);
    return true;
}

/* A row counts if half of the views have it. No row counts for more than the median one, or it could be fitted alone.
 */
static void average(const Fit *fit) {
    const int views = fit->profiles->views, rows = fit->profiles->rows;
    int known = 0;
    double usual = 0;
    for (int row = 0; row < rows; row++) {
        double count = 0, sum = 0, squares = 0;
        for (int view = 0; view < views; view++) {
            const double slope = fit->slopes[(int64_t)view * rows + row];
            if (isnan(slope)) continue;
            count++;
            sum += slope;
            squares += slope * slope;
        }
        fit->mean[row] = 2 * count > views ? sum / count : NAN;
        fit->weights[row] = squares / count - fit->mean[row] * fit->mean[row];
        if (!isnan(fit->mean[row])) usual += fit->scatter[known++] = (float)fit->weights[row];
    }
    usual = known ? fmax(select_median(fit->scatter, known), 0.01 * usual / known) : 0;
    for (int row = 0; row < rows; row++) {
        const bool inside =
            row > 0 && row < rows - 1 && !isnan(fit->mean[row - 1] + fit->mean[row] + fit->mean[row + 1]);
        fit->weights[row] = inside && usual > 0 ? 1 / fmax(fit->weights[row], usual) : 0;
    }
}

typedef struct {
    double misfit, pull, stiffness; /* the weighted sums of r r, r d and d d, with d the slope of the mean */
} Sums;

static Sums compare(const Fit *fit, int view) {
    const int rows = fit->profiles->rows;
    Sums sums = {0};
    for (int row = fit->rows.first; row < fit->rows.end; row++) {
        const double r = fit->slopes[(int64_t)view * rows + row] - fit->mean[row], weight = fit->weights[row];
        if (weight == 0 || isnan(r)) continue;
        const double d = (fit->mean[row + 1] - fit->mean[row - 1]) / 2;
        sums.misfit += weight * r * r;
        sums.pull += weight * r * d;
        sums.stiffness += weight * d * d;
    }
    return sums;
}

static bool update(Fit *fit, Pool *pool, Error *error) {
    if (!pool_run(pool, fit->profiles->views, differentiate, fit, error)) return false;
    average(fit);
    return true;
}

static void move(const Fit *fit) {
    const int views = fit->profiles->views;
    double mean = 0;
    for (int view = 0; view < views; view++) {
        const Sums sums = compare(fit, view);
        if (sums.stiffness > 0) fit->shifts[view] -= fmax(-fit->sigma, fmin(sums.pull / sums.stiffness, fit->sigma));
        mean += fit->shifts[view] / views;
    }
    for (int view = 0; view < views; view++) fit->shifts[view] -= mean;
}

static Sums compare_all(const Fit *fit) {
    Sums total = {0};
    for (int view = 0; view < fit->profiles->views; view++) {
        const Sums sums = compare(fit, view);
        total.misfit += sums.misfit;
        total.stiffness += sums.stiffness;
    }
    return total;
}

/* Gives the variance of a shift; it is infinite if unshifted profiles fit about as well. */
static bool fit_scale(Fit *fit, double *zeros, Pool *pool, double *variance, Error *error) {
    for (int round = 0; round <= ROUNDS; round++) {
        if (round > 0) move(fit);
        if (!update(fit, pool, error)) return false;
    }
    const Sums shifted = compare_all(fit);
    Fit unshifted = *fit;
    unshifted.shifts = zeros;
    if (!pool_run(pool, fit->profiles->views, differentiate, &unshifted, error)) return false;
    const double chance = REACH * fit->sigma * fit->profiles->views,
                 gain = (compare_all(fit).misfit - shifted.misfit) / chance;
    *variance = gain > SIGNIFICANT ? chance / shifted.stiffness : INFINITY;
    log_verbose("alignment of the profiles at %g rows: standard error %.3f, gain %.1f times chance", fit->sigma,
                sqrt(chance / shifted.stiffness), gain);
    return true;
}

/* Each scale starts from the most precise result so far, and `sigma` is left at that one's, or 0 if there is none. */
static bool fit_coarse_to_fine(Fit *fit, double *zeros, Pool *pool, double *shifts, Error *error) {
    const size_t bytes = (size_t)fit->profiles->views * sizeof *shifts;
    double least = INFINITY, best_sigma = 0, variance;
    memset(shifts, 0, bytes);
    for (int sigma = WIDEST_SIGMA; sigma >= 1; sigma /= 2) {
        if (LEAST_ROWS * sigma > fit->profiles->rows) continue;
        fit->sigma = sigma;
        memcpy(fit->shifts, shifts, bytes);
        if (!fit_scale(fit, zeros, pool, &variance, error)) return false;
        if (variance >= least) continue;
        least = variance;
        best_sigma = sigma;
        memcpy(shifts, fit->shifts, bytes);
    }
    fit->sigma = best_sigma;
    memcpy(fit->shifts, shifts, bytes);
    return true;
}

/* Fits the upper and the lower rows again, each from the start. */
static bool check_on_parts(Fit *fit, double *zeros, Pool *pool, double *shifts, Heap *heap, Error *error) {
    const int views = fit->profiles->views, rows = fit->profiles->rows;
    double *information = heap_allocate(heap, rows, sizeof(double), error),
           *upper = heap_allocate(heap, views, sizeof(double), error),
           *lower = heap_allocate(heap, views, sizeof(double), error);
    if (!information || !upper || !lower || !update(fit, pool, error)) return false;
    for (int row = 0; row < rows; row++)
        if (fit->weights[row] > 0)
            information[row] = fit->weights[row] * pow(fit->mean[row + 1] - fit->mean[row - 1], 2);
    const int split = halve_information(information, rows);
    Fit first = *fit, second = *fit;
    first.rows = (Span){0, split};
    second.rows = (Span){split, rows};
    return fit_coarse_to_fine(&first, zeros, pool, upper, error) &&
           fit_coarse_to_fine(&second, zeros, pool, lower, error) &&
           keep_agreed(&(TwoMeasures){.views = views, .parts = {upper, lower}}, shifts, error);
}

bool measure_vertical_shifts(const Profiles *profiles, Pool *pool, double *shifts, Error *error) {
    const int views = profiles->views, rows = profiles->rows;
    Heap heap = {0};
    Fit fit = {.profiles = profiles,
               .rows = {0, rows},
               .shifts = heap_allocate(&heap, views, sizeof(double), error),
               .slopes = heap_allocate(&heap, (int64_t)views * rows, sizeof(float), error),
               .mean = heap_allocate(&heap, rows, sizeof(double), error),
               .weights = heap_allocate(&heap, rows, sizeof(double), error),
               .scatter = heap_allocate(&heap, rows, sizeof(float), error)};
    double *zeros = heap_allocate(&heap, views, sizeof *zeros, error);
    const bool ok = fit.shifts && fit.slopes && fit.mean && fit.weights && fit.scatter && zeros &&
                    fit_coarse_to_fine(&fit, zeros, pool, shifts, error) &&
                    (fit.sigma == 0 || check_on_parts(&fit, zeros, pool, shifts, &heap, error));
    heap_free(&heap);
    return ok;
}
