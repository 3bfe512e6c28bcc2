/* Whether the last view of a full turn repeats the first, or lies one step before it. */
#pragma once

#include "scan/scan.h"

typedef enum { LAST_VIEW_UNCLEAR, LAST_VIEW_REPEATS, LAST_VIEW_DIFFERS } LastView;

/* From the raw pixels of the first two and last two views. */
bool compare_last_view(const Scan *scan, LastView *verdict, Error *error) MUST_CHECK;
