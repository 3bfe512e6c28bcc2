#include "analysis/row_sample.h"

#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/pages.h"

#define USUAL_BYTES (128 * MEBIBYTE)

/* Seven rows with their line integrals take no more memory than the smallest slab of an unbinned run. */
enum { LEAST_SAMPLED_ROWS = 3, ROWS_OF_A_SLAB = 7 };

static int64_t sinogram_bytes(const Input *input, int bytes_per_pixel) {
    return (int64_t)input->selection.views * input->scan->columns * bytes_per_pixel;
}

static int spread_row(Span within, int index, int count) {
    return within.first + (2 * index + 1) * span_length(within) / (2 * count);
}

/* Rows D / width from the central one are a fan to within a pixel. Those of a distant source spread over the detector.
 */
static void gather_central_rows(const Input *input, Span within, int count, int *rows) {
    const double apart = fmin(2 * input->beam.source_distance / input->scan->columns, span_length(within)) / count;
    const int step = max_int((int)apart, 1), height = (count - 1) * step;
    const int first =
        clamp_int((int)lround(input->beam.center_row - height / 2.0), within.first, within.end - 1 - height);
    for (int i = 0; i < count; i++) rows[i] = first + i * step;
}

static int ascending(const void *first, const void *second) {
    return *(const int *)first - *(const int *)second;
}

int row_sample_place(const Input *input, Span within, int count, int rows[MOST_SAMPLED_ROWS]) {
    const bool gathers = isfinite(input->beam.source_distance) && span_length(within) > count;
    const int central = gathers ? central_row_count(count) : 0;
    if (gathers) gather_central_rows(input, within, central, rows);
    int placed = central;
    for (int i = 0; i < count - central; i++) {
        const int row = spread_row(within, i, count - central);
        if (!bsearch(&row, rows, (size_t)central, sizeof row, ascending)) rows[placed++] = row;
    }
    qsort(rows, (size_t)placed, sizeof *rows, ascending);
    return placed;
}

/* Fewer for large sinograms. */
int row_sample_choose(const Input *input, int rows[MOST_SAMPLED_ROWS]) {
    const int64_t each = sinogram_bytes(input, pixel_bytes(input->scan->frames[FRAMES_VIEWS].type) + 4);
    const int most = clamp_int((int)(SMALL_SAMPLE_BYTES / each), ROWS_OF_A_SLAB, MOST_SAMPLED_ROWS);
    const int count = min_int(clamp_int((int)(USUAL_BYTES / each), LEAST_SAMPLED_ROWS, most), input->scan->rows);
    return row_sample_place(input, (Span){0, input->scan->rows}, count, rows);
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
    sample->memory = pages_allocate_touched(sample->bytes, input->pool, error);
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
