/* Where any row costs a decode of the whole scan, rows are kept in the cache from one pass to the next. */
#pragma once

#include "pipeline/work.h"

/* Keeps the rows that the work will read, and leaves at least `spare_bytes` of the cap free. `sampled` flags rows that
 * are needed before the work, and may be NULL. If not all fit, those are kept with as many of the work's first rows as
 * do, so that their pass over the scan is also the work's first. */
bool hold_needed_rows(const Work *work, const bool *sampled, int64_t spare_bytes, Resources *resources,
                      Error *error) MUST_CHECK;

/* The work's slices that lie within `slices`. `ranges` has room for the work's, and the part refers to it. */
Work work_within(const Work *work, Span slices, Span *ranges);

/* The cache has the rows of the work's slices below `*end`, which is the start of a block or the work's end. `ranges`
 * is scratch of the same size. */
bool find_held_slices(const Work *work, const RowCache *cache, Span *ranges, int *end, Error *error) MUST_CHECK;
