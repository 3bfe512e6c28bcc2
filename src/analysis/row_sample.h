/* The few rows of every view that the examination reads. No selection of rows, shard or memory cap changes them. */
#pragma once

#include "input/rows.h"

enum { MOST_SAMPLED_ROWS = 10 };

/* Less than the program itself takes, so a sample of this size is taken under any memory cap. */
#define SMALL_SAMPLE_BYTES (16 * MEBIBYTE)

typedef struct {
    RowBlock block;
    void *memory;
    int64_t bytes;
} RowSample;

/* Returns how many there are. */
int row_sample_choose(const Input *input, int rows[MOST_SAMPLED_ROWS]);

/* Spreads up to `count` rows over these, and returns how many. In a cone, some gather round the central row. */
int row_sample_place(const Input *input, Span within, int count, int rows[MOST_SAMPLED_ROWS]);

/* How many do so. Rebinned, they take no more memory than the raw sample did. */
static inline int central_row_count(int sampled_rows) {
    return max_int(sampled_rows / 2, 1);
}

/* The memory for the sample and its line integrals. */
int64_t row_sample_bytes(const Input *input);

/* From the cache if that has the rows. `lenient` leaves out rows that are unwritten or damaged, perhaps all.
 * row_sample_release() is due after a failure too. */
bool row_sample_read(const Input *input, const RowCache *cache, bool lenient, RowSample *sample,
                     Error *error) MUST_CHECK;
void row_sample_release(RowSample *sample);
