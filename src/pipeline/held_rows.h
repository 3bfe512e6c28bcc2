/* Where any row costs a decode of the whole scan, rows are kept in the cache from one pass to the next. */
#pragma once

#include "pipeline/work.h"

/* Keeps the rows that the work will read, and leaves at least `spare_bytes` of the cap free. `sampled` flags rows that
 * are needed before the work, and may be NULL. If not all fit, those are kept with as many of the work's first rows as
 * do, so that their pass over the scan is also the work's first. */
bool hold_needed_rows(const Work *work, const bool *sampled, int64_t spare_bytes, Resources *resources,
                      Error *error) MUST_CHECK;

/* The first slices of some work, whose rows the cache has, and the rest. Either may be empty. */
typedef struct {
    Work held, rest;
    Span *ranges; /* of both; the caller frees them, after a failure too */
} SplitWork;

/* Cuts between two blocks. The work must have a range. */
bool split_after_held_rows(const Work *work, const RowCache *cache, SplitWork *split, Error *error) MUST_CHECK;
