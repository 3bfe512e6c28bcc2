/* Reads the sampled rows as lines of a bounded length, and as the means of a few patches along each. */
#pragma once

#include "input/rows.h"

enum { MOST_ROWS = 10, MOST_COLUMNS = 512, MOST_PATCHES_PER_ROW = 32, MOST_PATCHES = MOST_ROWS * MOST_PATCHES_PER_ROW };

/* Evenly spaced pixels of the selected columns. */
typedef struct {
    const Input *input;
    const RowBlock *block;
    int rows, columns, column_step, patches_per_row;
    float unit;                          /* of stored line integrals: 1, unless they are too large to be attenuation */
    float mask[MOST_ROWS][MOST_COLUMNS]; /* 1 for a pixel that can be used, else NAN */
    float (*references)[MOST_ROWS][MOST_PATCHES_PER_ROW]; /* the means of their patches; NULL without counts */
} PixelGrid;

bool pixel_grid_init(PixelGrid *grid, const Input *input, const RowBlock *block, Heap *heap, Error *error) MUST_CHECK;

/* A row of a view, or of a reference as RowBlock counts them, with NAN for the pixels that cannot be used. Line
 * integrals are negated, so that larger is always brighter. */
void view_line(const PixelGrid *grid, int view, int row, float *line);
void reference_line(const PixelGrid *grid, int reference, int row, float *line);

/* Means over the usable pixels. Unless the scan holds counts, the dark is 0 and the beam 1. */
typedef struct {
    float value, dark, beam; /* the beam is the flat less the dark, times flat_scale */
    float attenuation;       /* NAN if there is no usable pixel, or too little beam */
} Patch;

/* Fills patches_per_row patches from what view_line() gave. */
void patches_of_line(const PixelGrid *grid, int view, int row, const float *line, Patch *patches);

/* The largest value of some lines, and the share of their pixels that is piled up there: 0 for the tail of noise. */
typedef struct {
    float value, share;
} Peak;

Peak find_peak(const float *values, int count);

/* Whether a camera's range ends here: 255, 4095, 65535, or such a number shifted left, like 65520. */
bool is_full_scale(float value);

/* The value that this share of the values lies below. Reorders them. */
float quantile(float *values, int count, float share);

/* Whether each view is scaled to its own open beam, so that the level of the flats does not matter. */
bool beam_is_corrected(const Input *input);
