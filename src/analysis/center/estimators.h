/* Runs the methods that a scan's angles allow, and keeps the best estimate. docs/center.md explains them. */
#pragma once

#include "analysis/center/verdict.h"

/* Its columns are those of the views: see views_detector_column(). */
typedef struct {
    Verdict verdict;
    bool contested; /* something speaks against it, which a weak match alone does not */
    Peak peak;
    AxisFit fit;
} Estimate;

bool estimate_axis(const Views *views, Pool *pool, Estimate *best, Error *error) MUST_CHECK;
