/* The broad shape of a row's overlap, as a few polynomials. A faint sample keeps that when noise hides its details. */
#pragma once

#include "analysis/center/axis.h"

typedef struct {
    double even, odd; /* nats of evidence from the parts of the shape that a mirror keeps, and that it flips */
    double misfit;    /* the worst of the low degrees' mismatches, over that of the high ones, which is noise */
} ShapeMatch;

/* An OffsetMeasure. The pairs hold only what moves, in order of angle. */
bool measure_shape_offset(const Comparison *comparison, int row, double center, RowOffset *offset,
                          Error *error) MUST_CHECK;

bool match_shapes(const Pairs *pairs, Axis axis, ShapeMatch *match, Error *error) MUST_CHECK;

/* The likeliest upright axis within an eighth of the width from each end, roughly; at column 0 if there is none. */
bool guess_axes_from_shapes(const Pairs *pairs, double row, Pool *pool, Axis ends[2], Error *error) MUST_CHECK;
