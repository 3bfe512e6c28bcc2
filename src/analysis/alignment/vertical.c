/* The slopes of the profiles are matched, since a change of the beam adds a constant to a profile. Each view is fitted
 * to the mean of all by Gauss-Newton steps, from coarse to fine. Rows count in inverse proportion to their scatter, so
 * those where the sample or its holder leaves the field count for little. */
#include "analysis/alignment/vertical.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/alignment/agreement.h"
#include "analysis/lanes.h"
#include "base/heap.h"
#include "base/log.h"
#include "base/order.h"
#include "base/span.h"

enum { MOST_ROUNDS = 8, AVERAGED_ROWS = 64, LEAST_ROWS = 12, WIDEST_SIGMA = 16 };

/* A Gaussian is cut off at this many sigma. Its slope makes white noise alike over about as many. */
enum { REACH = 3 };

/* The RMS step, in rows, after which no other is taken. */
static const double SETTLED = 0.01;

/* The least fall of the misfit that counts, over what fitting one number to each view's noise gives. */
static const double SIGNIFICANT = 3;

/* A lasting misfit of this share could move the shifts by at most its root: a quarter of their size. */
static const double MOST_LASTING = 1.0 / 16;

typedef struct {
    double misfit, pull, stiffness; /* the weighted sums of r r, r d and d d, with d the slope of the mean */
} Sums;

typedef struct {
    Span known; /* the rows that have a slope */
    Sums sums;
} ViewFit;

typedef struct {
    const Profiles *profiles;
    Span rows; /* those that are compared */
    double sigma;
    double *shifts;
    ViewFit *views;
    float *slopes;          /* [view][row], of the shifted profiles */
    double *mean, *weights; /* per row; a weight is 0 where the mean or its slope is not known */
    float *scatter;         /* scratch, per row */
} Fit;

/* The rows whose slopes are needed: those compared, and one more on each side. */
static Span rows_needed(const Fit *fit) {
    return (Span){max_int(fit->rows.first - 1, 0), min_int(fit->rows.end + 1, fit->profiles->rows)};
}

/* The slope of a Gaussian, with its sum taken off, at the view's own shift. */
ALSO_FOR_AVX2 static bool differentiate(void *context, int view, int thread, Error *error) {
    (void)thread, (void)error;
    const Fit *fit = context;
    const int rows = fit->profiles->rows, reach = (int)ceil(REACH * fit->sigma) + 1;
    const int offset = (int)floor(fit->shifts[view]) + 1 - reach;
    float taps[2 * (REACH * WIDEST_SIGMA + 1)], mean = 0;
    for (int i = 0; i < 2 * reach; i++) {
        const double x = (i + offset - fit->shifts[view]) / fit->sigma;
        taps[i] = (float)(x * exp(-x * x / 2));
        mean += taps[i] / (float)(2 * reach);
    }
    const Span needed = rows_needed(fit);
    const Span known = fit->views[view].known =
        (Span){max_int(needed.first, -offset), min_int(needed.end, rows + 1 - 2 * reach - offset)};
    const float *profile = fit->profiles->values + (int64_t)view * rows;
    float *restrict slopes = fit->slopes + (int64_t)view * rows;
    for (int row = known.first; row < known.end; row++) slopes[row] = 0;
    for (int i = 0; i < 2 * reach; i++)
        for (int row = known.first; row < known.end; row++) slopes[row] += (taps[i] - mean) * profile[row + offset + i];
    return true;
}

/* The mean and the variance of some rows over the views. A row counts if half of the views have it. */
ALSO_FOR_AVX2 static bool average_rows(void *context, int item, int thread, Error *error) {
    (void)thread, (void)error;
    const Fit *fit = context;
    const int views = fit->profiles->views, first = item * AVERAGED_ROWS,
              end = min_int(first + AVERAGED_ROWS, fit->profiles->rows);
    double counts[AVERAGED_ROWS] = {0}, sums[AVERAGED_ROWS] = {0}, squares[AVERAGED_ROWS] = {0};
    for (int view = 0; view < views; view++) {
        const float *slopes = fit->slopes + (int64_t)view * fit->profiles->rows + first;
        const Span known = fit->views[view].known;
        for (int i = max_int(known.first - first, 0); i < min_int(known.end, end) - first; i++) {
            counts[i]++;
            sums[i] += slopes[i];
            squares[i] += (double)slopes[i] * slopes[i];
        }
    }
    for (int i = 0; i < end - first; i++) {
        const double mean = fit->mean[first + i] = 2 * counts[i] > views ? sums[i] / counts[i] : NAN;
        fit->weights[first + i] = squares[i] / counts[i] - mean * mean;
    }
    return true;
}

/* Turns the variances into weights. No row counts for more than the median one, or it could be fitted alone. */
static void weigh_rows(const Fit *fit) {
    const int rows = fit->profiles->rows;
    int known = 0;
    double usual = 0;
    for (int row = 0; row < rows; row++)
        if (!isnan(fit->mean[row])) usual += fit->scatter[known++] = (float)fit->weights[row];
    usual = known ? fmax(select_median(fit->scatter, known), 0.01 * usual / known) : 0;
    for (int row = 0; row < rows; row++) {
        const bool inside =
            row > 0 && row < rows - 1 && !isnan(fit->mean[row - 1] + fit->mean[row] + fit->mean[row + 1]);
        fit->weights[row] = inside && usual > 0 ? 1 / fmax(fit->weights[row], usual) : 0;
    }
}

static bool compare(void *context, int view, int thread, Error *error) {
    (void)thread, (void)error;
    const Fit *fit = context;
    const float *slopes = fit->slopes + (int64_t)view * fit->profiles->rows;
    const Span known = fit->views[view].known;
    Sums sums = {0};
    for (int row = known.first; row < known.end; row++) {
        const double weight = fit->weights[row];
        if (weight == 0) continue;
        const double r = slopes[row] - fit->mean[row], d = (fit->mean[row + 1] - fit->mean[row - 1]) / 2;
        sums.misfit += weight * r * r;
        sums.pull += weight * r * d;
        sums.stiffness += weight * d * d;
    }
    fit->views[view].sums = sums;
    return true;
}

/* Compares the shifted profiles with their own mean, or with the last one. */
static bool update(Fit *fit, bool averages, Pool *pool, Error *error) {
    if (!pool_run_batched(pool, fit->profiles->views, differentiate, fit, error) ||
        (averages && !pool_run(pool, divide_up(fit->profiles->rows, AVERAGED_ROWS), average_rows, fit, error)))
        return false;
    if (averages) weigh_rows(fit);
    return pool_run_batched(pool, fit->profiles->views, compare, fit, error);
}

/* Returns the RMS of the steps. */
static double move(const Fit *fit) {
    const int views = fit->profiles->views;
    double mean = 0, squares = 0;
    for (int view = 0; view < views; view++) {
        const Sums sums = fit->views[view].sums;
        const double step = sums.stiffness > 0 ? fmax(-fit->sigma, fmin(sums.pull / sums.stiffness, fit->sigma)) : 0;
        fit->shifts[view] -= step;
        mean += fit->shifts[view] / views;
        squares += step * step / views;
    }
    for (int view = 0; view < views; view++) fit->shifts[view] -= mean;
    return sqrt(squares);
}

static Sums total_sums(const Fit *fit) {
    Sums total = {0};
    for (int view = 0; view < fit->profiles->views; view++) {
        total.misfit += fit->views[view].sums.misfit;
        total.stiffness += fit->views[view].sums.stiffness;
    }
    return total;
}

/* Gives the variance of a shift; it is infinite if unshifted profiles fit about as well. */
static bool fit_scale(Fit *fit, double *zeros, Pool *pool, double *variance, Error *error) {
    if (!update(fit, true, pool, error)) return false;
    double step = INFINITY;
    for (int round = 0; round < MOST_ROUNDS && step > SETTLED; round++) {
        step = move(fit);
        if (!update(fit, true, pool, error)) return false;
    }
    const Sums shifted = total_sums(fit);
    Fit unshifted = *fit;
    unshifted.shifts = zeros;
    if (!update(&unshifted, false, pool, error)) return false;
    const double chance = REACH * fit->sigma * fit->profiles->views,
                 gain = (total_sums(fit).misfit - shifted.misfit) / chance;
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

/* The misfit that lasts from one view to the next, which noise does not, over what the shifts have explained. It is
 * large where mass leaves the field, and slow shifts may then only mimic that. */
static double lasting_misfit(const Fit *fit) {
    const int views = fit->profiles->views, rows = fit->profiles->rows;
    double lasting = 0, explained = 0;
    for (int view = 1; view < views; view++) {
        const float *now = fit->slopes + (int64_t)view * rows, *before = now - rows;
        const Span own = fit->views[view].known, other = fit->views[view - 1].known;
        for (int row = max_int(own.first, other.first); row < min_int(own.end, other.end); row++)
            if (fit->weights[row] > 0)
                lasting += fit->weights[row] * (now[row] - fit->mean[row]) * (before[row] - fit->mean[row]);
        explained += fit->views[view].sums.stiffness * pow(fit->shifts[view], 2);
    }
    log_verbose("the profiles' lasting misfit is %.3f of what the shifts explain", lasting / explained);
    return lasting / explained;
}

/* Fits the upper and the lower rows again, each from the start. */
static bool check_on_parts(Fit *fit, double *zeros, Pool *pool, double *shifts, Heap *heap, Error *error) {
    const int views = fit->profiles->views, rows = fit->profiles->rows;
    double *information = heap_allocate(heap, rows, sizeof(double), error),
           *upper = heap_allocate(heap, views, sizeof(double), error),
           *lower = heap_allocate(heap, views, sizeof(double), error);
    if (!information || !upper || !lower || !update(fit, true, pool, error)) return false;
    for (int row = 0; row < rows; row++)
        if (fit->weights[row] > 0)
            information[row] = fit->weights[row] * pow(fit->mean[row + 1] - fit->mean[row - 1], 2);
    const int split = halve_information(information, rows);
    const bool only_jitter = fit->profiles->half_acquisition || !(lasting_misfit(fit) < MOST_LASTING);
    Fit first = *fit, second = *fit;
    first.rows = (Span){0, split};
    second.rows = (Span){split, rows};
    return fit_coarse_to_fine(&first, zeros, pool, upper, error) &&
           fit_coarse_to_fine(&second, zeros, pool, lower, error) &&
           keep_agreed(&(TwoMeasures){.views = views, .parts = {upper, lower}, .only_jitter = only_jitter}, shifts,
                       error);
}

bool measure_vertical_shifts(const Profiles *profiles, Pool *pool, double *shifts, Error *error) {
    const int views = profiles->views, rows = profiles->rows;
    Heap heap = {0};
    Fit fit = {.profiles = profiles,
               .rows = {0, rows},
               .shifts = heap_allocate(&heap, views, sizeof(double), error),
               .views = heap_allocate(&heap, views, sizeof(ViewFit), error),
               .slopes = heap_allocate(&heap, (int64_t)views * rows, sizeof(float), error),
               .mean = heap_allocate(&heap, rows, sizeof(double), error),
               .weights = heap_allocate(&heap, rows, sizeof(double), error),
               .scatter = heap_allocate(&heap, rows, sizeof(float), error)};
    double *zeros = heap_allocate(&heap, views, sizeof *zeros, error);
    const bool ok = fit.shifts && fit.views && fit.slopes && fit.mean && fit.weights && fit.scatter && zeros &&
                    fit_coarse_to_fine(&fit, zeros, pool, shifts, error) &&
                    (fit.sigma == 0 || check_on_parts(&fit, zeros, pool, shifts, &heap, error));
    heap_free(&heap);
    return ok;
}
