/* Finds the columns between the slits. Flat correction hides their shadow, and leaves there only noise, or a constant
 * where it found no beam at all. */
#pragma once

#include "analysis/center/search.h"
#include "base/span.h"

/* The whole width if no side is shaded. */
bool find_lit_columns(const CenterSearch *search, Pool *pool, Span *lit, Error *error) MUST_CHECK;
