/* Pairs of profiles that are mirror images about the axis: first(u) = second(2 centre - u). */
#pragma once

#include "analysis/center/views.h"

enum { MAX_PAIRS = 64, MAX_CONTROLS = 12 };

/* Each row has `count` pairs, then `controls` more that were made the same way but should be equal as they stand.
 * How far those differ shows what the making costs in accuracy. */
typedef struct {
    const Views *views;
    int count, controls;
    float *profiles; /* the caller frees them, after a failure too */
} Pairs;

static inline float *pairs_profile(const Pairs *pairs, int row, int pair, int side) {
    const int64_t index = ((int64_t)row * (pairs->count + pairs->controls) + pair) * 2 + side;
    return pairs->profiles + index * pairs->views->search->width;
}

static inline bool pairs_allocate(Pairs *pairs, Error *error) {
    const CenterSearch *search = pairs->views->search;
    const int64_t profiles = (int64_t)search->row_count * (pairs->count + pairs->controls) * 2;
    pairs->profiles = allocate(profiles * search->width, sizeof *pairs->profiles, error);
    return pairs->profiles != NULL;
}

/* opposite.c: views half a turn apart. The count is 0 if there are none. */
bool pairs_from_opposite_views(const Views *views, Pool *pool, Pairs *pairs, Error *error) MUST_CHECK;

/* The same as a single pair, for a sample that looks alike from every side. */
bool pairs_from_opposite_means(const Views *views, Pool *pool, Pairs *pairs, Error *error) MUST_CHECK;

/* The range of angles, up to pi, whose opposites were recorded too. */
double opposite_views_span(const Views *views);

/* Subtracts each side's mean. That keeps the mirror relation, and removes all that stands still on the detector. */
void pairs_keep_moving_part(Pairs *pairs);

/* seam.c: the two ends of a half turn, extrapolated to where they meet. The count is 0 with too few views. */
bool pairs_from_seam(const Views *views, Pool *pool, Pairs *pairs, Error *error) MUST_CHECK;

/* Removes all that stands still from a seam. That keeps the mirror relation only roughly. */
void pairs_subtract_mean_view(Pairs *pairs);
