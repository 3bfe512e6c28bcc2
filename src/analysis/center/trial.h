/* Tries the methods that the angles allow, and judges what each finds. docs/center.md explains both. */
#pragma once

#include "analysis/center/axis.h"

/* From worst to best. The last three give a centre. */
typedef enum { NO_MATCH, AMBIGUOUS, IMPRECISE, STILL_OUTLINE, PARTIAL_MATCH, FULL_MATCH } Verdict;

/* Its columns include the views' mean shift. */
typedef struct {
    Verdict verdict;
    Peak peak;
    AxisFit fit;
} Finding;

/* Whether enough views have opposites. */
bool is_full_turn(const Views *views);

bool try_methods(const Views *views, Pool *pool, Finding *best, Error *error) MUST_CHECK;
