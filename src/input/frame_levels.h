/* The brightness of a few rows of the flats, the darks or some views. */
#pragma once

#include "base/pool.h"
#include "input/selection.h"

enum { LEVEL_ROWS = 5, LEVEL_PATCHES_PER_ROW = 32 };

/* Per frame: the mean of the sampled rows, and the brightest of their borders. Values that are not finite are 0. */
typedef struct {
    int count, rows, patches_per_row;
    int *frames;
    float *means, *borders;
    float *patches; /* [frame][row][patch], as first listed: the median of the finite values, or NAN; not of darks */
    float *scratch; /* room for `count` numbers */
    float noise;    /* a pixel's standard deviation, from the first two frames; 0 with fewer */
    int factor;     /* the greatest common divisor of the counts; 0 if they are all equal, or not all integers */
    bool wrapped;   /* they look like unsigned 16-bit counts that were stored as signed */
} Levels;

/* Of all flats or darks, or of a few of the views in use. */
bool measure_levels(const Scan *scan, const Selection *selection, FrameKind kind, Pool *pool, Levels *levels,
                    Heap *heap, Error *error) MUST_CHECK;

/* The upper median of the means within the bounds, or NAN if there are none. */
float usual_level(const Levels *levels, float least, float most);
