/* On a coarse sinogram, each lag between views is tried as half a turn, about each centre. The mismatch is the variance
 * of the difference between a view and the mirrored later one, over the variance of what moves: about 2 for unrelated
 * views, and for true opposites only the share of noise. */
#include "analysis/geometry/span.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/center/profile.h"
#include "analysis/geometry/variance.h"
#include "analysis/lanes.h"
#include "base/order.h"
#include "geometry/angles.h"

enum { NODES = 128, MOST_NODES = NODES + NODES / 8, BINS = 64, ROWS = 4, PAIRS = 8, LEAST_NODES = 16, LEAST_BINS = 24 };
static const float LARGEST = 1e12F; /* keeps sums of squares finite */

typedef struct {
    const Sinograms *sinograms;
    double *turned; /* per view, the stated angle from the least */
    double spacing; /* of the nodes, in that angle */
    int nodes, bins, rows;
    bool has_views[MOST_NODES];
    float values[MOST_NODES][BINS][ROWS]; /* 0 in rows that the scan lacks */
    float means[BINS][ROWS];              /* over the nodes */
    float motion[2 * BINS];               /* by twice the centre */
    float contrast[MOST_NODES][2 * BINS]; /* by node and twice the centre: the variance in the overlap */
    float mismatch[MOST_NODES][2 * BINS]; /* by lag and twice the centre */
} Coarse;

/* Returns the stated span. */
static double unwrap_angles(const Sinograms *sinograms, double *turned, int *directions) {
    double least = 0, most = 0;
    *directions = 1;
    for (int view = 1; view < sinograms->views; view++) {
        const double step = remainder(sinograms->angles[view] - sinograms->angles[view - 1], 2 * M_PI);
        turned[view] = turned[view - 1] + step;
        *directions += fabs(step) > 1e-5;
        least = fmin(least, turned[view]);
        most = fmax(most, turned[view]);
    }
    for (int view = 0; view < sinograms->views; view++) turned[view] -= least;
    return most - least;
}

/* Positions count in 1/bins of a pixel, so that bins are equally wide. */
static void bin_line(const float *line, int width, int bins, float *means) {
    for (int bin = 0; bin < bins; bin++) {
        const int first = bin * width, end = first + width;
        float sum = end % bins ? line[end / bins] * (float)(end % bins) : 0;
        for (int column = first / bins; column < end / bins; column++) sum += line[column] * (float)bins;
        sum -= line[first / bins] * (float)(first % bins);
        means[bin] = max_float(min_float(sum / (float)width, LARGEST), -LARGEST);
    }
}

/* Summed over the rows. */
static float variance_in(Span bins, const float *a, const float *b) {
    return variances_between(a + (ptrdiff_t)bins.first * ROWS, b + (ptrdiff_t)bins.first * ROWS, span_length(bins),
                             ROWS);
}

/* The bins that a centre mirrors onto the detector. */
static Span overlap_about(const Coarse *coarse, int twice) {
    return (Span){max_int(twice - coarse->bins + 1, 0), min_int(twice + 1, coarse->bins)};
}

static Span centers_tried(const Coarse *coarse) {
    return (Span){coarse->bins / 8, 2 * coarse->bins - 1 - coarse->bins / 8};
}

/* variance_in() of a node less `base`, for every overlap at once, from sums that run along the bins. */
static void measure_overlaps(const Coarse *coarse, int node, const float *base, float *variances) {
    double sums[BINS + 1][ROWS] = {0}, squares[BINS + 1][ROWS] = {0};
    for (int bin = 0; bin < coarse->bins; bin++)
        for (int row = 0; row < ROWS; row++) {
            const double value = coarse->values[node][bin][row] - base[bin * ROWS + row];
            sums[bin + 1][row] = sums[bin][row] + value;
            squares[bin + 1][row] = squares[bin][row] + value * value;
        }
    for (int twice = centers_tried(coarse).first; twice < centers_tried(coarse).end; twice++) {
        const Span bins = overlap_about(coarse, twice);
        const double share = 1.0 / span_length(bins);
        double total = 0;
        for (int row = 0; row < ROWS; row++)
            total += squares[bins.end][row] - squares[bins.first][row] -
                     share * pow(sums[bins.end][row] - sums[bins.first][row], 2);
        variances[twice] = max_float((float)(share * total), 0);
    }
}

/* The mean of the views nearby, smoothed along the row so that the mismatch is smooth in the centre. */
static bool fill_node(void *context, int node, int thread, Error *error) {
    (void)thread;
    Coarse *coarse = context;
    const Sinograms *sinograms = coarse->sinograms;
    const int stride = max_int(sinograms->views / (4 * coarse->nodes), 1), last = coarse->bins - 1;
    const int width = span_length(sinograms->columns);
    float *lines = allocate((int64_t)coarse->rows * width, sizeof *lines, error), total = 0;
    if (!lines) return false;
    for (int view = 0; view < sinograms->views; view += stride) {
        const float weight = (float)(1 - fabs(coarse->turned[view] / coarse->spacing - node));
        if (weight < 0.01F) continue;
        for (int row = 0; row < coarse->rows; row++)
            profile_add_shifted(
                sinograms_line(sinograms, (2 * row + 1) * sinograms->row_count / (2 * coarse->rows), view), width,
                round(sinograms->shifts[view]), weight, lines + (ptrdiff_t)row * width);
        total += weight;
    }
    coarse->has_views[node] = total > 0;
    for (int row = 0; total > 0 && row < coarse->rows; row++) {
        float sums[BINS] = {0};
        bin_line(lines + (ptrdiff_t)row * width, width, coarse->bins, sums);
        for (int bin = 0; bin <= last; bin++)
            coarse->values[node][bin][row] =
                (sums[max_int(bin - 1, 0)] + 2 * sums[bin] + sums[min_int(bin + 1, last)]) / (4 * total);
    }
    static const float zeros[BINS * ROWS];
    measure_overlaps(coarse, node, zeros, coarse->contrast[node]);
    free(lines);
    return true;
}

/* The median over the nodes, since a few views with bright spots can outweigh all that moves. */
static void measure_motion(Coarse *coarse) {
    int count = 0;
    for (int node = 0; node < coarse->nodes; node++) count += coarse->has_views[node];
    for (int node = 0; node < coarse->nodes; node++)
        for (int bin = 0; bin < coarse->bins; bin++)
            for (int row = 0; row < ROWS; row++)
                coarse->means[bin][row] += coarse->values[node][bin][row] / (float)count;
    float moving[MOST_NODES][2 * BINS] = {0}, motions[MOST_NODES];
    for (int node = 0, listed = 0; node < coarse->nodes; node++)
        if (coarse->has_views[node]) measure_overlaps(coarse, node, coarse->means[0], moving[listed++]);
    for (int twice = centers_tried(coarse).first; twice < centers_tried(coarse).end; twice++) {
        for (int i = 0; i < count; i++) motions[i] = moving[i][twice];
        coarse->motion[twice] = count ? select_median(motions, count) : 0;
    }
}

/* Lag 0 compares only the first view with itself. */
ALSO_FOR_AVX2 static bool try_lag(void *context, int lag, int thread, Error *error) {
    (void)thread, (void)error;
    Coarse *coarse = context;
    const int starts = lag ? coarse->nodes - lag : 1, pairs = min_int(starts, PAIRS);
    float earlier[BINS][PAIRS][ROWS] = {0}, mirrored[BINS][PAIRS][ROWS] = {0}, contrasts[2 * BINS] = {0}, count = 0;
    for (int pair = 0; pair < pairs; pair++) {
        const int node = (2 * pair + 1) * starts / (2 * pairs);
        if (!coarse->has_views[node] || !coarse->has_views[node + lag]) continue;
        for (int bin = 0; bin < coarse->bins; bin++) {
            memcpy(earlier[bin][pair], coarse->values[node][bin], sizeof earlier[bin][pair]);
            memcpy(mirrored[coarse->bins - 1 - bin][pair], coarse->values[node + lag][bin], sizeof earlier[bin][pair]);
        }
        for (int twice = 0; twice < 2 * BINS; twice++)
            contrasts[twice] += (coarse->contrast[node][twice] + coarse->contrast[node + lag][twice]) / 2;
        count++;
    }
    for (int twice = centers_tried(coarse).first; twice < centers_tried(coarse).end; twice++) {
        const Span bins = overlap_about(coarse, twice);
        const float sum =
            variances_between((const float *)earlier[bins.first], (const float *)mirrored[coarse->bins - bins.end],
                              span_length(bins), PAIRS * ROWS);
        const float motion = min_float(count * coarse->motion[twice], contrasts[twice]);
        /* Where next to nothing moves, or the views show only air, a match says nothing. */
        const bool telling = motion > 1e-3F * count * coarse->motion[coarse->bins - 1] && motion < INFINITY;
        coarse->mismatch[lag][twice] = telling ? sum / motion : INFINITY;
    }
    return true;
}

typedef struct {
    double place, value;
} Minimum;

/* Of the parabola through three values, of which the middle one is the least. */
static Minimum vertex(int place, double before, double value, double after) {
    const double curvature = before - 2 * value + after;
    if (!isfinite(curvature) || curvature <= 0 || value > fmin(before, after)) return (Minimum){place, value};
    const double offset = (before - after) / (2 * curvature);
    return (Minimum){place + offset, fmax(value - curvature * offset * offset / 2, value / 8)};
}

static Minimum best_center(const Coarse *coarse, int lag) {
    const Span tried = centers_tried(coarse);
    const float *mismatch = coarse->mismatch[lag];
    Minimum best = {tried.first, INFINITY};
    for (int twice = tried.first + 1; twice + 1 < tried.end; twice++) {
        const Minimum here = vertex(twice, mismatch[twice - 1], mismatch[twice], mismatch[twice + 1]);
        if (here.value < best.value) best = here;
    }
    return best;
}

/* Three or five half turns fit as well as one, so the shortest lag that fits about as well as any is taken. */
static Minimum best_lag(const Coarse *coarse, Span lags) {
    double values[MOST_NODES + 1], least = INFINITY;
    for (int lag = lags.first - 1; lag <= lags.end; lag++)
        values[lag] = lag < coarse->nodes ? best_center(coarse, lag).value : INFINITY;
    for (int lag = lags.first; lag < lags.end; lag++) least = fmin(least, values[lag]);
    Minimum best = {lags.first, INFINITY};
    for (int lag = lags.first; lag < lags.end; lag++) {
        const Minimum here = vertex(lag, values[lag - 1], values[lag], values[lag + 1]);
        const bool multiple = lag > 2.5 * best.place && best.value < 2 * least + 0.05;
        if (values[lag] <= fmin(values[lag - 1], values[lag + 1]) && here.value < best.value && !multiple) best = here;
    }
    return best;
}

/* The mismatch of views that are near each other, as they stand. Noise alone gives 2. */
static double near_mismatch(const Coarse *coarse, int twice) {
    double change = 0, count = 0;
    for (int node = 2; node < coarse->nodes; node++) {
        if (!coarse->has_views[node] || !coarse->has_views[node - 2]) continue;
        change += variance_in(overlap_about(coarse, twice), coarse->values[node][0], coarse->values[node - 2][0]);
        count++;
    }
    return change / (count * coarse->motion[twice]);
}

/* What noise alone would leave, and the stripes too unless the mean view is `taken_out`. After the smoothing, their
 * second difference has their own variance. */
static double noise_mismatch(const Coarse *coarse, int twice, bool taken_out) {
    double variance = 0;
    for (int row = 0; row < coarse->rows; row++) {
        float line[BINS], bends[BINS];
        for (int bin = 0; bin < coarse->bins; bin++)
            line[bin] = coarse->values[0][bin][row] - (taken_out ? coarse->means[bin][row] : 0);
        for (int bin = 2; bin < coarse->bins; bin++)
            bends[bin - 2] = fabsf(line[bin - 2] - 2 * line[bin - 1] + line[bin]);
        variance += pow(1.48 * select_median(bends, coarse->bins - 2), 2);
    }
    return 2 * variance / coarse->motion[twice];
}

/* Then all lags are alike, and one fits better only by the chance of interpolating between centres. What really moves
 * is smooth along the angle or along the row, so that one of these mismatches is well under the 2 of noise. */
static bool only_noise_moves(const Coarse *coarse, int twice) {
    return near_mismatch(coarse, twice) > 1.5 && noise_mismatch(coarse, twice, true) > 0.5;
}

/* A few views of a round body mirror each other about some column at any lag, and so may a few in a short overlap. So
 * another lag must fit far better than the stated one does about any column, or else fit closely over half the scan. */
static bool contradicts(const Coarse *coarse, int stated, Minimum other) {
    if (other.value > 0.3 || fabs(other.place - M_PI / coarse->spacing) < 1 + 0.015 * other.place) return false;
    const int twice = (int)lround(best_center(coarse, (int)lround(other.place)).place);
    if (only_noise_moves(coarse, twice)) return false;
    const bool many_pairs = other.place < 0.56 * coarse->nodes;
    const bool telling =
        best_center(coarse, 0).value > 3 * other.value + 0.05 && abs(twice - coarse->bins) < coarse->bins / 2;
    if (!stated) return telling && other.value < 0.1 && other.place * coarse->spacing < 0.85 * M_PI;
    return ((many_pairs || telling) && best_center(coarse, stated).value > 4 * other.value + 0.1) ||
           (many_pairs && other.value < 0.04 && coarse->mismatch[stated][twice] > 0.5);
}

/* What moves is not just noise if views that are near each other are alike. */
static bool shows_motion(const Coarse *coarse) {
    return near_mismatch(coarse, coarse->bins - 1) < 0.4;
}

static SpanFit judge(const Coarse *coarse) {
    const int nodes = coarse->nodes, half_turn = (int)lround(M_PI / coarse->spacing);
    int stated = half_turn < nodes ? half_turn : (nodes - 1) * coarse->spacing > 0.95 * M_PI ? nodes - 1 : 0;
    if (!isfinite(best_center(coarse, stated).value)) stated = 0;
    const double mismatch = stated ? best_center(coarse, stated).value : NAN;
    SpanFit fit = {.factor = NAN, .center = NAN};
    fit.confirmed = mismatch < 0.3;
    fit.unmatched = mismatch > 0.6 + 3 * noise_mismatch(coarse, coarse->bins - 1, false) && shows_motion(coarse);
    int lag = stated;
    const Span choices[] = {{nodes / 10 + 1, nodes * 7 / 8}, {nodes * 7 / 8, nodes}};
    for (int i = 0; i < COUNT_OF(choices) && isnan(fit.factor); i++) {
        const Minimum other = best_lag(coarse, choices[i]);
        if (!contradicts(coarse, stated, other)) continue;
        fit.factor = M_PI / (other.place * coarse->spacing);
        fit.confirmed = false;
        lag = (int)lround(other.place);
    }
    const Span columns = coarse->sinograms->columns;
    if (lag)
        fit.center =
            columns.first + (best_center(coarse, lag).place + 1) / 2 * span_length(columns) / coarse->bins - 0.5;
    return fit;
}

/* Beyond half a turn, the nodes are spaced so that the stated half turn is a whole lag. */
static bool place_nodes(Coarse *coarse) {
    int directions;
    const double span = unwrap_angles(coarse->sinograms, coarse->turned, &directions);
    if (directions < LEAST_NODES || span > 8.1 * M_PI || span < 1e-3) return false;
    coarse->spacing = span / (min_int(directions, NODES) - 1);
    if (span > 1.1 * M_PI) coarse->spacing = M_PI / fmax(round(M_PI / coarse->spacing), 1);
    coarse->nodes = min_int((int)(span / coarse->spacing + 1.01), MOST_NODES);
    return true;
}

bool span_measure(const Sinograms *sinograms, SpanFit *fit, Error *error) {
    *fit = (SpanFit){.factor = NAN, .center = NAN};
    if (span_length(sinograms->columns) < LEAST_BINS || turns_scanned(sinograms->angles, sinograms->views) == 0)
        return true;
    Coarse *coarse = allocate(1, sizeof *coarse, error);
    double *turned = allocate(sinograms->views, sizeof *turned, error);
    bool ok = coarse && turned;
    if (ok) {
        coarse->sinograms = sinograms;
        coarse->turned = turned;
        coarse->bins = min_int(span_length(sinograms->columns), BINS);
        coarse->rows = min_int(sinograms->row_count, ROWS);
    }
    if (ok && place_nodes(coarse)) {
        ok = pool_run_batched(sinograms->input->pool, coarse->nodes, fill_node, coarse, error);
        measure_motion(coarse);
        ok = ok && pool_run_batched(sinograms->input->pool, coarse->nodes, try_lag, coarse, error);
        if (ok) *fit = judge(coarse);
    }
    free(coarse);
    free(turned);
    return ok;
}
