/* center = auto: corrects a few rows of the whole detector on the host, and searches them. */
#pragma once

#include "analysis/center/center.h"
#include "pipeline/work.h"

enum { MOST_CENTER_ROWS = 10 };

/* Returns how many rows the search reads. */
int auto_center_rows(const Input *input, int rows[MOST_CENTER_ROWS]);

/* Inputs with the same digest give the same centre. */
uint64_t auto_center_digest(const Input *input);

bool auto_center_find(const Input *input, const Resources *resources, CenterFit *fit, Error *error) MUST_CHECK;
