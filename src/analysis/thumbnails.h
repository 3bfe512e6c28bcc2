/* The examination's pictures for the report. */
#pragma once

#include "analysis/geometry/axis_search.h"
#include "volume/scan_summary.h"

/* The middle one of the sampled rows, with the odd views. */
bool draw_sinogram(const Input *input, const RowBlock *sample, ScanSummary *summary, Heap *heap,
                   Error *error) MUST_CHECK;

/* The first pair, where its views overlap about the axis. */
bool draw_opposites(const Input *input, const Opposites *opposites, Axis axis, ScanSummary *summary, Heap *heap,
                    Error *error) MUST_CHECK;
