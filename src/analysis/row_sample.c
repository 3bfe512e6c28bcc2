#include "analysis/row_sample.h"

#include <string.h>

#include "base/log.h"
#include "base/pages.h"

#define USUAL_BYTES (128 * MEBIBYTE)

/* Seven rows with their line integrals take no more memory than the smallest slab of an unbinned run. */
enum { LEAST_SAMPLED_ROWS = 3, ROWS_OF_A_SLAB = 7 };

static int64_t sinogram_bytes(const Input *input, int bytes_per_pixel) {
    return (int64_t)input->selection.views * input->scan->columns * bytes_per_pixel;
}

/* Fewer for large sinograms. */
int row_sample_choose(const Input *input, int rows[MOST_SAMPLED_ROWS]) {
    const int64_t each = sinogram_bytes(input, pixel_bytes(input->scan->frames[FRAMES_VIEWS].type) + 4);
    const int most = clamp_int((int)(SMALL_SAMPLE_BYTES / each), ROWS_OF_A_SLAB, MOST_SAMPLED_ROWS);
    const int count = min_int(clamp_int((int)(USUAL_BYTES / each), LEAST_SAMPLED_ROWS, most), input->scan->rows);
    for (int i = 0; i < count; i++) rows[i] = (2 * i + 1) * input->scan->rows / (2 * count);
    return count;
}

int64_t row_sample_bytes(const Input *input) {
    int rows[MOST_SAMPLED_ROWS];
    const int count = row_sample_choose(input, rows);
    return row_block_bytes(input, count) + count * sinogram_bytes(input, 4);
}

/* Tries the rows one by one, and reads those that are whole. */
static bool read_whole_rows(RowBlock *block, const Input *input, Error *error) {
    int rows[MOST_SAMPLED_ROWS], whole = 0;
    const int count = row_sample_choose(input, rows);
    log_info("the examination passes over what it cannot read: %s", error->message);
    block->count = 1;
    for (int i = 0; i < count; i++) {
        block->rows[0] = rows[i];
        if (row_block_read(block, input, error))
            rows[whole++] = rows[i];
        else if (error->status == STATUS_INPUT)
            log_verbose("row %d is not examined: %s", rows[i], error->message);
        else
            return false;
    }
    block->count = whole;
    memcpy(block->rows, rows, (size_t)whole * sizeof *rows);
    return whole == 0 || row_block_read(block, input, error);
}

bool row_sample_read(const Input *input, const RowCache *cache, bool lenient, RowSample *sample, Error *error) {
    int rows[MOST_SAMPLED_ROWS];
    const int count = row_sample_choose(input, rows);
    *sample = (RowSample){.bytes = row_block_bytes(input, count)};
    sample->memory = pages_allocate(sample->bytes, error);
    if (!sample->memory) return false;
    RowBlock *block = &sample->block;
    *block = row_block_in(sample->memory, input, count);
    block->count = count;
    memcpy(block->rows, rows, (size_t)count * sizeof *rows);
    bool cached = true;
    for (int i = 0; i < count; i++) cached = cached && row_block_find(&cache->block, rows[i]) >= 0;
    if (cached) return row_block_copy(block, &cache->block, input, error);
    return row_block_read(block, input, error) ||
           (lenient && error->status == STATUS_INPUT && read_whole_rows(block, input, error));
}

void row_sample_release(RowSample *sample) {
    pages_release(sample->memory, sample->bytes);
    *sample = (RowSample){0};
}
