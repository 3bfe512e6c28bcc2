/* Cuts the views of a long scan into half turns or turns, by their angles. */
#pragma once

#include "base/error.h"
#include "base/span.h"

/* `span` is pi or 2 pi. Each piece starts `stride` views after the one before, or with 0 where that one ended. Views
 * that make no piece are passed over, so scattered angles give none. An angle may be NAN. `pieces` has room for one a
 * view, or is NULL to count them only. */
bool split_into_turns(const double *angles, int views, double span, int stride, Span *pieces, int *count,
                      Error *error) MUST_CHECK;
