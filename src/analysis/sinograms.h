/* The sample of rows as line integrals, without the odd views. */
#pragma once

#include "analysis/center/search.h"
#include "input/rows.h"

typedef struct {
    const Input *input;
    int row_count, views;
    int *rows;               /* of the detector */
    int *places;             /* per view, its place in the input's selection */
    double *angles, *shifts; /* per view */
    bool straightened;       /* then the rows are lines that follow the vertical shifts and this tilt, in radians */
    double tilt;
    Span columns;  /* of the detector */
    float *values; /* [row][view][column] */
    int64_t bytes;
    Heap heap;
} Sinograms;

/* `row` is a place in the block, and `view` one in the input's selection. */
void correct_sampled_line(const Input *input, const RowBlock *block, int row, int view, Span columns, float *line);

/* The block is not needed afterwards. `odd` is per view of the selection. sinograms_release() is due after a failure
 * too. */
bool sinograms_create(const Input *input, const RowBlock *block, const bool *odd, Span columns, Sinograms *sinograms,
                      Error *error) MUST_CHECK;

/* With room for so many views, but none listed yet. */
bool sinograms_allocate(const Input *input, int rows, int views, Span columns, Sinograms *sinograms,
                        Error *error) MUST_CHECK;
void sinograms_release(Sinograms *sinograms);

/* Keeps only these of their columns. */
void sinograms_crop(Sinograms *sinograms, Span columns);

static inline float *sinograms_line(const Sinograms *sinograms, int row, int view) {
    return sinograms->values + ((int64_t)row * sinograms->views + view) * span_length(sinograms->columns);
}
