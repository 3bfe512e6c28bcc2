/* Between a view a and the next one b, a small step s gives b - a = -s (a + b)' / 2. This is fitted to second
 * derivatives along the row, which hold nothing of the beam's level and slope, and again after each halving of the
 * resolution. The turn makes steps too, but those change slowly. A jump is a step that neither the views before nor the
 * views after lead to. */
#include "analysis/geometry/jumps.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/lanes.h"
#include "geometry/angles.h"

enum { MOST_SCALES = 8, NEIGHBOURS = 3 };
enum { LEAST_BINS = 22 }; /* in fewer, a smooth change of the beam can pass for a step */

/* Standard errors. One more than the other checks ask for, since a scan has thousands of steps. */
static const double SIGNIFICANT = 6;

/* Sums over the bins of all rows, with d = (b - a)'' and g = (a + b)''' / 2. */
typedef struct {
    double gg, gd, gggg, gggd, ggdd;
} Products;

typedef struct {
    const Sinograms *sinograms;
    const Direction *order;
    int scales;                        /* a bin of scale k has 2^(k + 1) pixels */
    Products (*products)[MOST_SCALES]; /* of each view in `order` with the next */
    float *scratch;                    /* three lines for each thread */
} Comparison;

static int halved_length(int length) {
    return (length - 2) / 2;
}

static void halve(const float *restrict line, int length, float *restrict halved) {
    for (ptrdiff_t i = 0; i < halved_length(length); i++)
        halved[i] = (line[2 * i] + line[2 * i + 3] + 3 * (line[2 * i + 1] + line[2 * i + 2])) / 8;
}

/* Both derivatives are smoothed by (1 2 1) / 4. The last vector overlaps the one before, whose bins it leaves out. */
static void add_products(const float *mean, const float *change, int length, Products *products) {
    const Lanes lanes = {0, 1, 2, 3, 4, 5, 6, 7};
    Lanes gg = {0}, gd = {0}, gggg = {0}, gggd = {0}, ggdd = {0};
    for (int next = 0; next < length - 6; next += LANES) {
        const int first = min_int(next, length - 6 - LANES);
        const float *m = mean + first, *c = change + first;
        const Lanes third = (LANES_AT(m + 6) - LANES_AT(m) + 3 * (LANES_AT(m + 2) - LANES_AT(m + 4))) / 8;
        const Lanes g = (Lanes)((LaneBits)third & (lanes >= (float)(next - first)));
        const Lanes d = (LANES_AT(c) + LANES_AT(c + 6) + 2 * (LANES_AT(c + 1) + LANES_AT(c + 5)) -
                         (LANES_AT(c + 2) + LANES_AT(c + 4)) - 4 * LANES_AT(c + 3)) /
                        16;
        gg += g * g;
        gd += g * d;
        gggg += (g * g) * (g * g);
        gggd += (g * g) * (g * d);
        ggdd += (g * d) * (g * d);
    }
    products->gg += lanes_total(&gg);
    products->gd += lanes_total(&gd);
    products->gggg += lanes_total(&gggg);
    products->gggd += lanes_total(&gggd);
    products->ggdd += lanes_total(&ggdd);
}

ALSO_FOR_AVX2 static bool compare_with_next(void *context, int place, int thread, Error *error) {
    (void)error;
    const Comparison *comparison = context;
    const Sinograms *sinograms = comparison->sinograms;
    const int64_t width = span_length(sinograms->columns);
    for (int row = 0; row < sinograms->row_count; row++) {
        const float *a = sinograms_line(sinograms, row, comparison->order[place].view);
        const float *b = sinograms_line(sinograms, row, comparison->order[(place + 1) % sinograms->views].view);
        float *mean = comparison->scratch + 3 * width * thread, *change = mean + width, *spare = change + width;
        for (int column = 0; column < width; column++) {
            mean[column] = (a[column] + b[column]) / 2;
            change[column] = b[column] - a[column];
        }
        for (int scale = 0, length = (int)width; scale < comparison->scales; scale++) {
            float *coarse_mean = spare, *coarse_change = mean;
            halve(mean, length, coarse_mean);
            halve(change, length, coarse_change);
            spare = change, mean = coarse_mean, change = coarse_change;
            length = halved_length(length);
            add_products(mean, change, length, &comparison->products[place][scale]);
        }
    }
    return true;
}

typedef struct {
    double turn;    /* radians */
    double bins;    /* the step */
    double weight;  /* the sum of g^2 */
    double scatter; /* the variance of what the step does not explain, weighted by g^2 */
} SidewaysStep;

/* `place` goes round. */
static SidewaysStep step_at(const Comparison *comparison, int scale, int place) {
    const int views = comparison->sinograms->views, from = (place + views) % views, to = (from + 1) % views;
    const Products *sums = &comparison->products[from][scale];
    const double bins = -sums->gd / sums->gg;
    return (SidewaysStep){.turn = comparison->order[to].angle - comparison->order[from].angle + (to ? 0 : 2 * M_PI),
                          .bins = bins,
                          .weight = sums->gg,
                          .scatter = (sums->ggdd + 2 * bins * sums->gggd + bins * bins * sums->gggg) / sums->gg};
}

/* What the steps on one side say of the one in between. */
typedef struct {
    double departure; /* of that step from their mean speed */
    double gain;      /* the departure's variance over one step's; adjacent steps share a view */
    double scatter;   /* their mean */
    double widest_turn;
} Forecast;

static Forecast forecast(const Comparison *comparison, int scale, int place, int side) {
    const SidewaysStep own = step_at(comparison, scale, place);
    Forecast result = {.widest_turn = own.turn};
    double moved = 0, turned = 0;
    for (int i = 1; i <= NEIGHBOURS; i++) {
        const SidewaysStep other = step_at(comparison, scale, place + side * i);
        moved += other.bins * other.turn;
        turned += other.turn * other.turn;
        result.scatter += other.scatter / NEIGHBOURS;
        result.widest_turn = fmax(result.widest_turn, other.turn);
    }
    turned = fmax(turned, 1e-12); /* repeated exposures of one angle */
    result.departure = own.bins - own.turn * moved / turned;
    result.gain = 1 + own.turn * (own.turn + step_at(comparison, scale, place + side).turn) / turned;
    return result;
}

/* In pixels; 0 unless it is significant. A scale is too fine if the turn moves the rim by over one and a half bins. The
 * smoothing correlates the bins, which about doubles the variance of the fit. */
static double jump_at(const Comparison *comparison, int scale, int place) {
    const double bin = 2 << scale, rim = span_length(comparison->sinograms->columns) / 2.0;
    const SidewaysStep own = step_at(comparison, scale, place);
    const Forecast before = forecast(comparison, scale, place, -1), after = forecast(comparison, scale, place, 1);
    if (rim * fmax(before.widest_turn, after.widest_turn) > 1.5 * bin || !(before.departure * after.departure > 0))
        return 0;
    const double scatter = fmax(own.scatter, (before.scatter + after.scatter) / 2);
    const double deviation = sqrt(2 * scatter / own.weight * fmax(before.gain, after.gain));
    const double bins = fmin(fabs(before.departure), fabs(after.departure));
    return bins > SIGNIFICANT * deviation && bins * bin > fmax(1, bin / 8) ? bins * bin : 0;
}

/* A jump between views that were taken one after the other says when the sample moved. So it comes before one between
 * the ends of a turn, which shows the same motion again. */
static Jump choose_jump(const Comparison *comparison) {
    const Sinograms *sinograms = comparison->sinograms;
    const int *frames = sinograms->input->selection.frames;
    Jump successive = {0}, apart = {0};
    for (int place = 0; place < sinograms->views; place++) {
        const int from = comparison->order[place].view, to = comparison->order[(place + 1) % sinograms->views].view;
        const int first = frames[sinograms->places[min_int(from, to)]],
                  last = frames[sinograms->places[max_int(from, to)]];
        Jump *largest = abs(to - from) == 1 ? &successive : &apart;
        for (int scale = 0; scale < comparison->scales; scale++) {
            const double pixels = jump_at(comparison, scale, place);
            if (pixels > largest->pixels) *largest = (Jump){pixels, {first, last}};
        }
    }
    return successive.pixels > 0 ? successive : apart;
}

/* Undoing given shifts would make the stripes jump instead of the sample. */
static bool has_shifts(const Sinograms *sinograms) {
    for (int view = 1; view < sinograms->views; view++)
        if (sinograms->shifts[view] != sinograms->shifts[0]) return true;
    return false;
}

bool jump_measure(const Sinograms *sinograms, Jump *jump, Error *error) {
    *jump = (Jump){0};
    const int views = sinograms->views, width = span_length(sinograms->columns);
    if (views <= 2 * NEIGHBOURS || has_shifts(sinograms)) return true;
    Pool *pool = sinograms->input->pool;
    Direction *order = sort_directions(sinograms->angles, views, 2 * M_PI, error);
    Comparison comparison = {.sinograms = sinograms,
                             .order = order,
                             .products = allocate(views, sizeof *comparison.products, error),
                             .scratch = allocate(3 * (int64_t)width * pool_size(pool), sizeof(float), error)};
    for (int bins = halved_length(width); bins >= LEAST_BINS && comparison.scales < MOST_SCALES; comparison.scales++)
        bins = halved_length(bins);
    const bool ok = order && comparison.products && comparison.scratch &&
                    pool_run_batched(pool, views, compare_with_next, &comparison, error);
    if (ok) *jump = choose_jump(&comparison);
    free(order);
    free(comparison.products);
    free(comparison.scratch);
    return ok;
}
