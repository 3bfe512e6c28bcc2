#include "analysis/straighten.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/row_sample.h"
#include "base/pages.h"

enum { USUAL_BLOCK_ROWS = 16 };

/* Each line passes through its own row at this column, since the centre is not known yet. */
static double pivot_column(const Sinograms *sinograms) {
    const Span used = selection_columns(&sinograms->input->selection);
    return (used.first + used.end - 1) / 2.0;
}

double straightened_center(const Sinograms *sinograms, double column) {
    const double pivot = pivot_column(sinograms);
    return pivot + (column - pivot) / pow(cos(sinograms->tilt), 2);
}

/* How far a line lies below its own row at column 0. It climbs by tan(tilt) for each column. */
static double first_offset(const Sinograms *sinograms, int view) {
    return sinograms->input->selection.vertical_shifts[sinograms->places[view]] +
           (pivot_column(sinograms) + sinograms->shifts[view]) * tan(sinograms->tilt);
}

/* The whole rows between which a line's offsets lie, in these columns of any view. */
static Span offsets_within(const Sinograms *sinograms, Span columns) {
    double least = INFINITY, most = -INFINITY;
    for (int i = 0; i < 2 * sinograms->views; i++) {
        const int column = i % 2 ? columns.end - 1 : columns.first;
        const double offset = first_offset(sinograms, i / 2) - column * tan(sinograms->tilt);
        least = fmin(least, offset);
        most = fmax(most, offset);
    }
    return (Span){(int)floor(least), (int)ceil(most) + 1};
}

static void choose_lines(Sinograms *sinograms) {
    const int rows = sinograms->input->scan->rows;
    const Span offsets = offsets_within(sinograms, selection_columns(&sinograms->input->selection));
    const int free_rows = rows + 1 - span_length(offsets);
    sinograms->row_count = row_sample_place(sinograms->input, (Span){-offsets.first, free_rows - offsets.first},
                                            clamp_int(free_rows, 1, sinograms->row_count), sinograms->rows);
}

/* Returns how many rows of the detector the lines touch. */
static int list_rows(const Sinograms *sinograms, int *rows) {
    const Span offsets = offsets_within(sinograms, sinograms->columns);
    const int last = sinograms->input->scan->rows - 1;
    int count = 0;
    for (int i = 0; i < sinograms->row_count; i++)
        for (int offset = offsets.first; offset < offsets.end; offset++) {
            const int row = clamp_int(sinograms->rows[i] + offset, 0, last);
            if (count == 0 || row > rows[count - 1]) rows[count++] = row;
        }
    return count;
}

/* The columns in which a line is less than one row from `row`, or beyond it if that is the first or the last. */
static Span columns_near(const Sinograms *sinograms, double start, double climb, int row) {
    const double top = row == 0 ? -INFINITY : row - 1.0,
                 bottom = row == sinograms->input->scan->rows - 1 ? INFINITY : row + 1.0;
    const Span all = sinograms->columns;
    if (climb == 0) return start > top && start < bottom ? all : (Span){0, 0};
    const double one = (start - top) / climb, other = (start - bottom) / climb;
    return (Span){(int)fmin(fmax(ceil(fmin(one, other)), all.first), all.end),
                  (int)fmin(fmax(floor(fmax(one, other)) + 1, all.first), all.end)};
}

typedef struct {
    const Sinograms *sinograms;
    const RowBlock *block;
} Adding;

/* Interpolates linearly between rows. A value is the sum of two terms, so it is the same however the rows arrive. */
static bool add_view(void *context, int view, int thread, Error *error) {
    (void)thread;
    const Adding *adding = context;
    const Sinograms *sinograms = adding->sinograms;
    const double climb = tan(sinograms->tilt), offset = first_offset(sinograms, view),
                 last = sinograms->input->scan->rows - 1;
    float *pixels = allocate(span_length(sinograms->columns), sizeof *pixels, error);
    if (!pixels) return false;
    for (int line = 0; line < sinograms->row_count; line++)
        for (int place = 0; place < adding->block->count; place++) {
            const int row = adding->block->rows[place];
            const double start = sinograms->rows[line] + offset;
            const Span columns = columns_near(sinograms, start, climb, row);
            if (span_length(columns) <= 0) continue;
            correct_sampled_line(sinograms->input, adding->block, place, sinograms->places[view], columns, pixels);
            float *sums = sinograms_line(sinograms, line, view) + columns.first - sinograms->columns.first;
            for (int i = 0; i < span_length(columns); i++) {
                const double at = start - (columns.first + i) * climb, on_detector = at < 0 ? 0 : at > last ? last : at;
                sums[i] += max_float((float)(1 - fabs(on_detector - row)), 0) * pixels[i];
            }
        }
    free(pixels);
    return true;
}

static bool add_block(const Sinograms *sinograms, const RowBlock *block, Error *error) {
    return pool_run(sinograms->input->pool, sinograms->views, add_view, &(Adding){sinograms, block}, error);
}

/* Rows that are decoded together are read in as few blocks as there is room for. */
static bool read_and_add(const Sinograms *sinograms, const int *rows, int count, int64_t room, Error *error) {
    const Input *input = sinograms->input;
    const int wanted = input->scan->frames[FRAMES_VIEWS].rows_decoded_together > 1 ? count : USUAL_BLOCK_ROWS;
    const int fitting = (int)min_int64(room / row_block_bytes(input, 1), wanted);
    const int capacity = min_int(max_int(fitting, sinograms->row_count), count);
    const int64_t bytes = row_block_bytes(input, capacity);
    void *memory = pages_allocate_touched(bytes, input->pool, error);
    RowBlock block = row_block_in(memory, input, capacity);
    bool ok = memory != NULL;
    for (int first = 0; ok && first < count; first += capacity) {
        block.count = min_int(capacity, count - first);
        memcpy(block.rows, rows + first, (size_t)block.count * sizeof *rows);
        ok = row_block_read(&block, input, error) && add_block(sinograms, &block, error);
    }
    pages_release(memory, bytes);
    return ok;
}

bool sinograms_straighten(Sinograms *sinograms, double tilt, const RowCache *cache, int64_t room, Error *error) {
    int *rows = heap_allocate(&sinograms->heap, sinograms->input->scan->rows, sizeof *rows, error);
    if (!rows) return false;
    sinograms->straightened = true;
    sinograms->tilt = tilt;
    choose_lines(sinograms);
    memset(sinograms->values, 0, (size_t)sinograms->bytes);
    const int count = list_rows(sinograms, rows);
    bool cached = true;
    for (int i = 0; i < count; i++) cached = cached && row_block_find(&cache->block, rows[i]) >= 0;
    return cached ? add_block(sinograms, &cache->block, error) : read_and_add(sinograms, rows, count, room, error);
}
