/* Correlates the pairs' sides, mirrored about every half column at once, over the columns that both cover. */
#pragma once

#include "analysis/center/pairs.h"

/* Both return curves for free(), or NULL after a failure. Those are [row_count][2 width], by twice the centre. */

/* The correlation of the outlines, which are the profiles' smoothed gradients. */
float *correlate_outlines(const Pairs *pairs, Pool *pool, Error *error) MUST_CHECK;

/* The log likelihood ratio of a match against chance, from the details in every octave of spatial frequency. */
float *correlate_details(const Pairs *pairs, Pool *pool, Error *error) MUST_CHECK;
