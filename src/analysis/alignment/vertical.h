/* Each view's vertical shift. The mass in a row is the same from every direction, so the profile of a view's rows is
 * the same as any other's, shifted. */
#pragma once

#include "base/pool.h"

typedef struct {
    int views, rows;
    const float *values;   /* [view][row]: the mean line integral */
    bool half_acquisition; /* its views hold only part of a row's mass, so slow changes are not taken for shifts */
} Profiles;

/* Gives shifts in rows, with mean 0. They are 0 unless they make the profiles agree better, by more than noise could
 * explain. */
bool measure_vertical_shifts(const Profiles *profiles, Pool *pool, double *shifts, Error *error) MUST_CHECK;
