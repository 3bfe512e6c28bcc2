/* A view is the mirror image of the one half a turn later. So are means over the same angles, which hold less noise. */
#include <math.h>
#include <stdlib.h>

#include "analysis/center/pairs.h"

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
    return 0.2 / views->search->width;
}

/* The widest step to interpolate across; a wider one is a gap in the scan. */
static double widest_step(const Views *views) {
    int directions = 1;
    for (int i = 1; i < views->search->views; i++)
        directions += views->order[i].angle - views->order[i - 1].angle > same_angle(views);
    return fmin(M_PI / 12, 16 * M_PI / directions);
}

static bool find_opposite(const Views *views, double widest, int position, Opposite *opposite) {
    const Direction *order = views->order;
    const int count = views->search->views;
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

static int count_matched(const Views *views, double widest, double *span) {
    int matched = 0;
    double first = 0;
    Opposite opposite;
    *span = 0;
    for (int position = 0; position < views->search->views; position++) {
        if (!find_opposite(views, widest, position, &opposite)) continue;
        if (matched++ == 0) first = views->order[position].angle;
        *span = views->order[position].angle - first;
    }
    return matched;
}

double opposite_views_span(const Views *views) {
    double span;
    count_matched(views, widest_step(views), &span);
    return span;
}

static bool pair_row(void *context, int row, int thread, Error *error) {
    (void)thread;
    const Pairing *pairing = context;
    const Pairs *pairs = pairing->pairs;
    const Views *views = pairs->views;
    float *scratch = allocate(2 * (int64_t)views->search->width, sizeof *scratch, error);
    if (!scratch) return false;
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

static bool pair_up(const Views *views, int most, Pool *pool, Pairs *pairs, Error *error) {
    double span;
    Pairing pairing = {.pairs = pairs, .widest_step = widest_step(views)};
    pairing.matched = count_matched(views, pairing.widest_step, &span);
    *pairs = (Pairs){.views = views, .count = min_int(pairing.matched, most)};
    return pairs->count == 0 ||
           (pairs_allocate(pairs, error) && pool_run(pool, views->search->row_count, pair_row, &pairing, error));
}

bool pairs_from_opposite_views(const Views *views, Pool *pool, Pairs *pairs, Error *error) {
    return pair_up(views, MAX_PAIRS, pool, pairs, error);
}

bool pairs_from_opposite_means(const Views *views, Pool *pool, Pairs *pairs, Error *error) {
    return pair_up(views, 1, pool, pairs, error);
}

void pairs_keep_moving_part(Pairs *pairs) {
    enum { BLOCK = 256 };
    const int both_sides = 2 * pairs->views->search->width; /* they lie end to end */
    for (int row = 0; row < pairs->views->search->row_count; row++)
        for (int first = 0; first < both_sides; first += BLOCK) {
            const int count = min_int(BLOCK, both_sides - first);
            double sums[BLOCK] = {0};
            for (int pair = 0; pair < pairs->count; pair++) {
                const float *values = pairs_profile(pairs, row, pair, 0) + first;
                for (int i = 0; i < count; i++) sums[i] += values[i];
            }
            for (int pair = 0; pair < pairs->count; pair++) {
                float *values = pairs_profile(pairs, row, pair, 0) + first;
                for (int i = 0; i < count; i++) values[i] -= (float)(sums[i] / pairs->count);
            }
        }
}
