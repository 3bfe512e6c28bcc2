/* The automatic TV weight and integer range, from a sample of slices that no shard or memory cap changes. */
#pragma once

#include "pipeline/work.h"

/* Whether the plan lacks either. */
bool slice_sample_is_needed(const Plan *plan);

/* Sets the flag of each detector row that it will read. */
bool slice_sample_mark_rows(const Plan *plan, bool *rows, Error *error) MUST_CHECK;

/* `values` gets the plan's, with both filled in. `hold` keeps the rows that were read, for another sample of them. */
bool slice_sample_measure(const Plan *plan, Resources *resources, bool hold, AutoValues *values,
                          Error *error) MUST_CHECK;
