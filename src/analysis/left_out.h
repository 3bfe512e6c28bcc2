/* input.exclude = auto: lists the odd views in its place. */
#pragma once

#include "volume/scan_summary.h"

/* Rewrites `exclude`, and reports the note views_left_out. */
bool list_views_left_out(const ScanSummary *summary, RangeList *exclude, Error *error) MUST_CHECK;
