/* Order statistics. No value may be NaN. */
#pragma once

#include <stdint.h>

/* The value that would stand at `rank` after sorting. Reorders `values` so that none before it is larger. */
float select_rank(float *values, int64_t count, int64_t rank);

/* With an even count, the mean of the middle two. Reorders `values`. */
float select_median(float *values, int64_t count);

/* How many of the ascending numbers are less than `limit`. */
int count_below(const int *ascending, int count, int limit);
