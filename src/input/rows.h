/* Detector rows in host memory: the raw views, and the darks and flats reduced to references. */
#pragma once

#include "input/input.h"

typedef struct {
    int count, capacity;
    int *rows;         /* ascending */
    void *views;       /* [view][count][column] */
    float *references; /* [the dark times dark_scale, then each series of flats][count][column] */
    void *frames;      /* room to read the flats or darks into */
} RowBlock;

int reference_count(const Input *input);
int64_t row_block_bytes(const Input *input, int capacity);

/* An empty block in row_block_bytes() of `memory`, which may be NULL while measuring. */
RowBlock row_block_in(void *memory, const Input *input, int capacity);

/* Fills the block with its `rows` from the scan. */
bool row_block_read(RowBlock *block, const Input *input, Error *error) MUST_CHECK;

/* The same for some of the views, in a block that is laid out for that many. Only the first views bring the
 * references. With `from`, a block that has all the views of these rows, they are copied from there. */
bool row_block_fill_views(RowBlock *block, const RowBlock *from, const Input *input, Span views,
                          Error *error) MUST_CHECK;

/* The place of a row in the block, or -1. */
int row_block_find(const RowBlock *block, int row);

/* The same as reading, from a block that has all the rows. */
bool row_block_copy(RowBlock *block, const RowBlock *from, const Input *input, Error *error) MUST_CHECK;

/* Rows that are kept for several passes over the scan, so that they are decoded once. */
typedef struct {
    RowBlock block;
    void *memory;
    int64_t bytes;
    uint64_t rows_digest; /* of the input that it serves */
} RowCache;

/* Makes the cache hold the marked rows as well as those it has, if all that fits in `budget` bytes. */
bool row_cache_hold(RowCache *cache, const Input *input, const bool *wanted, int64_t budget, Error *error) MUST_CHECK;
bool row_cache_has(const RowCache *cache, const bool *wanted, int rows);
void row_cache_drop(RowCache *cache);

/* Drops the rows unless they are this input's. */
void row_cache_serve(RowCache *cache, const Input *input);

/* Hands the rows of `wider` to an input that has only some of its views, without reading the views again. */
bool row_cache_narrow(RowCache *cache, const Input *wider, const Input *input, Error *error) MUST_CHECK;
