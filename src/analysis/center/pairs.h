/* Pairs of profiles that are mirror images about the axis: side 0 at u equals side 1 at 2 centre - u. */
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

/* Replaces the profiles with zeroed ones. */
bool pairs_allocate(Pairs *pairs, int count, int controls, Error *error) MUST_CHECK;
float *pairs_profile(const Pairs *pairs, int row, int pair, int side);

/* Whether enough views have opposites. */
bool is_full_turn(const Views *views);

/* Views half a turn apart, averaged into MAX_PAIRS pairs or into one. The count is 0 if there are none. */
bool pairs_from_opposite_views(Pairs *pairs, Pool *pool, Error *error) MUST_CHECK;
bool pairs_from_opposite_means(Pairs *pairs, Pool *pool, Error *error) MUST_CHECK;

/* Both remove all that stands still on the detector. Subtracting each side's own mean keeps the mirror relation. A
 * single pair must do with the scan's mean view, which keeps it only roughly. */
void pairs_subtract_side_means(Pairs *pairs);
void pairs_subtract_mean_view(Pairs *pairs);
