/* How far one row's axis lies from a trial column. */
#pragma once

#include "analysis/center/fft.h"
#include "analysis/center/pairs.h"

typedef struct {
    const Pairs *pairs;
    Fft fft; /* its length limits the columns compared around the trial centre */
} Comparison;

typedef struct {
    double offset, variance;       /* the variance is infinite if the row has nothing to say */
    double reach;                  /* the offset is linear in the true one up to about this size */
    double controls[MAX_CONTROLS]; /* what the same measurement gives on the controls, whose true offset is 0 */
} RowOffset;

typedef bool (*OffsetMeasure)(const Comparison *comparison, int row, double center, RowOffset *offset, Error *error);

bool measure_offset(const Comparison *comparison, int row, double center, RowOffset *offset, Error *error) MUST_CHECK;
