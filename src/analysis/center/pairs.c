/* A view is the mirror image of the one half a turn later. So are means over the same angles, which hold less noise. */
#include "analysis/center/pairs.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/center/thresholds.h"
#include "analysis/lanes.h"

bool pairs_allocate(Pairs *pairs, int count, int controls, Error *error) {
    const Views *views = pairs->views;
    const int64_t values = (int64_t)views->row_count * (count + controls) * 2 * views->width;
    free(pairs->profiles);
    *pairs = (Pairs){views, count, controls, allocate(max_int64(1, values), sizeof(float), error)};
    return pairs->profiles != NULL;
}

float *pairs_profile(const Pairs *pairs, int row, int pair, int side) {
    return pairs->profiles +
           (((int64_t)row * (pairs->count + pairs->controls) + pair) * 2 + side) * pairs->views->width;
}

/* The opposite direction lies between two positions in the order. */
typedef struct {
    int below, above;
    float weight_above;
} Opposite;

typedef struct {
    Pairs *pairs;
    double widest_step;
    int matched;
} Pairing;

/* Angles this close move no point of the field by more than a tenth of a pixel. */
static double same_angle(const Views *views) {
    return 0.2 / views->width;
}

/* The widest step to interpolate across; a wider one is a gap in the scan. */
static double widest_interpolated_step(const Views *views) {
    int directions = 1;
    for (int i = 1; i < views->count; i++)
        directions += views->order[i].angle - views->order[i - 1].angle > same_angle(views);
    return fmin(M_PI / 12, 16 * M_PI / directions);
}

static bool find_opposite(const Views *views, double widest, int position, Opposite *opposite) {
    const Direction *order = views->order;
    const int count = views->count;
    if (order[position].angle >= M_PI - same_angle(views)) return false;
    const double target = order[position].angle + M_PI;
    int below = position;
    for (int stop = count; stop - below > 1;) {
        const int middle = (below + stop) / 2;
        *(order[middle].angle <= target ? &below : &stop) = middle;
    }
    const double before = target - order[below].angle;
    const double after = (below + 1 < count ? order[below + 1].angle : 2 * M_PI) - target;
    *opposite = (Opposite){below, (below + 1) % count, (float)(before / (before + after))};
    if (before + after <= widest) return true;
    opposite->weight_above = after < before ? 1 : 0;
    return fmin(before, after) <= same_angle(views);
}

/* The views that have an opposite, and the range of their angles. */
static int count_matched(const Views *views, double widest, double *span) {
    int matched = 0;
    double first = 0;
    Opposite opposite;
    *span = 0;
    for (int position = 0; position < views->count; position++) {
        if (!find_opposite(views, widest, position, &opposite)) continue;
        if (matched++ == 0) first = views->order[position].angle;
        *span = views->order[position].angle - first;
    }
    return matched;
}

bool is_full_turn(const Views *views) {
    double span;
    count_matched(views, widest_interpolated_step(views), &span);
    return span >= FULL_TURN_PAIRED_DEG * M_PI / 180;
}

static bool pair_row(void *context, int row, int thread, Error *error) {
    (void)thread;
    const Pairing *pairing = context;
    const Pairs *pairs = pairing->pairs;
    const Views *views = pairs->views;
    float *scratch = allocate(2 * (int64_t)views->width, sizeof *scratch, error);
    if (!scratch) return false;
    touch_sums(pairs_profile(pairs, row, 0, 0), 2 * (int64_t)pairs->count * views->width);
    for (int pair = 0, position = 0; pair < pairs->count; pair++) {
        const int members = (pair + 1) * pairing->matched / pairs->count - pair * pairing->matched / pairs->count;
        const float weight = 1 / (float)members;
        float *first = pairs_profile(pairs, row, pair, 0), *second = pairs_profile(pairs, row, pair, 1);
        for (int added = 0; added < members; position++) {
            Opposite opposite;
            if (!find_opposite(views, pairing->widest_step, position, &opposite)) continue;
            const float above = weight * opposite.weight_above;
            views_add(views, row, position, weight, scratch, first);
            if (above < weight) views_add(views, row, opposite.below, weight - above, scratch, second);
            if (above > 0) views_add(views, row, opposite.above, above, scratch, second);
            added++;
        }
    }
    free(scratch);
    return true;
}

static bool pair_up(Pairs *pairs, int most, Pool *pool, Error *error) {
    double span;
    Pairing pairing = {.pairs = pairs, .widest_step = widest_interpolated_step(pairs->views)};
    pairing.matched = count_matched(pairs->views, pairing.widest_step, &span);
    return pairs_allocate(pairs, min_int(pairing.matched, most), 0, error) &&
           pool_run(pool, pairs->views->row_count, pair_row, &pairing, error);
}

bool pairs_from_opposite_views(Pairs *pairs, Pool *pool, Error *error) {
    return pair_up(pairs, MAX_PAIRS, pool, error);
}

bool pairs_from_opposite_means(Pairs *pairs, Pool *pool, Error *error) {
    return pair_up(pairs, 1, pool, error);
}

void pairs_subtract_side_means(Pairs *pairs) {
    const int64_t both_sides = 2 * (int64_t)pairs->views->width; /* they lie end to end */
    for (int row = 0; row < pairs->views->row_count; row++)
        for (int u = 0; u < both_sides; u++) {
            float *values = pairs_profile(pairs, row, 0, 0) + u;
            double sum = 0;
            for (int pair = 0; pair < pairs->count; pair++) sum += values[pair * both_sides];
            for (int pair = 0; pair < pairs->count; pair++) values[pair * both_sides] -= (float)(sum / pairs->count);
        }
}

void pairs_subtract_mean_view(Pairs *pairs) {
    for (int row = 0; row < pairs->views->row_count; row++)
        for (int i = 0; i < 2 * pairs->count; i++) {
            float *profile = pairs_profile(pairs, row, i / 2, i % 2);
            for (int u = 0; u < pairs->views->width; u++) profile[u] -= pairs->views->summaries[row].mean[u];
        }
}
