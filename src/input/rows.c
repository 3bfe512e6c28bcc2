#include "input/rows.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/order.h"
#include "base/pages.h"
#include "scan/read.h"

int reference_count(const Input *input) {
    return 1 + input->references.series_count;
}

enum { PART_VIEWS, PART_REFERENCES, PART_FRAMES, PART_ROWS, PARTS };

/* Where each part starts; the last entry is the total. */
static void lay_out(const Input *input, int capacity, int64_t starts[PARTS + 1]) {
    const FrameSet *sets = input->scan->frames;
    const int64_t pixels = (int64_t)capacity * input->scan->columns;
    const int64_t bytes[PARTS] = {
        pixels * input->selection.views * pixel_bytes(sets[FRAMES_VIEWS].type),
        pixels * reference_count(input) * (int64_t)sizeof(float),
        pixels * max_int(input->references.flat_count * pixel_bytes(sets[FRAMES_FLATS].type),
                         input->references.dark_count * pixel_bytes(sets[FRAMES_DARKS].type)),
        capacity * (int64_t)sizeof(int),
    };
    starts[0] = 0;
    for (int part = 0; part < PARTS; part++) starts[part + 1] = starts[part] + round_up_int64(bytes[part], 64);
}

int64_t row_block_bytes(const Input *input, int capacity) {
    int64_t starts[PARTS + 1];
    lay_out(input, capacity, starts);
    return starts[PARTS];
}

RowBlock row_block_in(void *memory, const Input *input, int capacity) {
    if (!memory) return (RowBlock){.capacity = capacity};
    int64_t starts[PARTS + 1];
    lay_out(input, capacity, starts);
    char *base = memory;
    return (RowBlock){.capacity = capacity,
                      .rows = (int *)(base + starts[PART_ROWS]),
                      .views = base,
                      .references = (float *)(base + starts[PART_REFERENCES]),
                      .frames = base + starts[PART_FRAMES]};
}

/* Turns series of frames into one reference each. */
typedef struct {
    const RowBlock *block;
    int columns, first_reference;
    PixelType type;
    const int *series_ends;
    bool median;
    float scale;
    float fallback; /* for a series without frames */
} Reduction;

static bool median_of_frames(const Reduction *reduction, int64_t first_pixel, int frames, float *out, Error *error) {
    const int64_t frame_pixels = (int64_t)reduction->block->count * reduction->columns;
    float *values = allocate(frames, sizeof *values, error);
    if (!values) return false;
    for (int column = 0; column < reduction->columns; column++) {
        int count = 0;
        for (int frame = 0; frame < frames; frame++) {
            values[count] =
                pixel_value(reduction->block->frames, reduction->type, first_pixel + frame * frame_pixels + column);
            count += isfinite(values[count]) != 0;
        }
        out[column] = count ? reduction->scale * select_median(values, count) : NAN;
    }
    free(values);
    return true;
}

static bool reduce_row(void *context, int item, int thread, Error *error) {
    (void)thread;
    const Reduction reduction = *(const Reduction *)context;
    const int series = item / reduction.block->count, columns = reduction.columns;
    const int first = series ? reduction.series_ends[series - 1] : 0, frames = reduction.series_ends[series] - first;
    const int64_t frame_pixels = (int64_t)reduction.block->count * columns,
                  in_frame = (int64_t)(item % reduction.block->count) * columns;
    float *restrict out = reduction.block->references + (reduction.first_reference + series) * frame_pixels + in_frame;
    if (reduction.median && frames)
        return median_of_frames(&reduction, first * frame_pixels + in_frame, frames, out, error);
    for (int column = 0; column < columns; column++) out[column] = frames ? 0 : reduction.fallback;
    const void *pixels = reduction.block->frames;
    for (int frame = first; frame < first + frames; frame++)
        for (int column = 0; column < columns; column++)
            out[column] += pixel_value(pixels, reduction.type, frame * frame_pixels + in_frame + column);
    for (int column = 0; frames && column < columns; column++)
        out[column] = out[column] / (float)frames * reduction.scale;
    return true;
}

static bool read_references(RowBlock *block, const Input *input, FrameKind kind, Error *error) {
    const References *references = &input->references;
    const bool flats = kind == FRAMES_FLATS;
    const ScanRead read = {.kind = kind,
                           .frames = flats ? references->flats : references->darks,
                           .frame_count = flats ? references->flat_count : references->dark_count,
                           .rows = block->rows,
                           .row_count = block->count,
                           .pixels = block->frames};
    Reduction reduction = {.block = block,
                           .columns = input->scan->columns,
                           .first_reference = flats ? 1 : 0,
                           .type = input->scan->frames[kind].type,
                           .series_ends = flats ? references->series_ends : &references->dark_count,
                           .median = references->method == FLAT_MEDIAN,
                           .scale = flats ? 1 : references->dark_scale,
                           .fallback = flats ? references->open_beam : references->dark_level};
    return (read.frame_count == 0 || scan_read(input->scan, &read, input->pool, error)) &&
           pool_run(input->pool, (flats ? references->series_count : 1) * block->count, reduce_row, &reduction, error);
}

static bool read_views(RowBlock *block, const Input *input, Error *error) {
    const ScanRead read = {.kind = FRAMES_VIEWS,
                           .frames = input->selection.frames,
                           .frame_count = input->selection.views,
                           .rows = block->rows,
                           .row_count = block->count,
                           .pixels = block->views};
    return scan_read(input->scan, &read, input->pool, error);
}

bool row_block_read(RowBlock *block, const Input *input, Error *error) {
    return read_views(block, input, error) && read_references(block, input, FRAMES_DARKS, error) &&
           read_references(block, input, FRAMES_FLATS, error);
}

int row_block_find(const RowBlock *block, int row) {
    const int place = count_below(block->rows, block->count, row);
    return place < block->count && block->rows[place] == row ? place : -1;
}

typedef struct {
    const RowBlock *to, *from;
    const Input *input;
} BlockCopy;

/* The items are the views, then the references. */
static bool copy_frame(void *context, int item, int thread, Error *error) {
    (void)thread, (void)error;
    const BlockCopy *copy = context;
    const bool is_view = item < copy->input->selection.views;
    const int64_t frame = is_view ? item : item - copy->input->selection.views;
    const int64_t row_bytes =
        (int64_t)copy->input->scan->columns * (is_view ? pixel_bytes(copy->input->scan->frames[FRAMES_VIEWS].type) : 4);
    char *to = (char *)(is_view ? copy->to->views : copy->to->references) + frame * copy->to->count * row_bytes;
    const char *from =
        (char *)(is_view ? copy->from->views : copy->from->references) + frame * copy->from->count * row_bytes;
    for (int i = 0; i < copy->to->count; i++)
        memcpy(to + i * row_bytes, from + row_block_find(copy->from, copy->to->rows[i]) * row_bytes, (size_t)row_bytes);
    return true;
}

bool row_block_copy(RowBlock *block, const RowBlock *from, const Input *input, Error *error) {
    BlockCopy copy = {block, from, input};
    return pool_run(input->pool, input->selection.views + reference_count(input), copy_frame, &copy, error);
}

bool row_block_fill_views(RowBlock *block, const RowBlock *from, const Input *input, Span views, Error *error) {
    const Input part = input_of_views(input, views);
    if (!from) return (views.first == 0 ? row_block_read : read_views)(block, &part, error);
    RowBlock later = *from;
    later.views = (char *)from->views + (int64_t)views.first * from->count * input->scan->columns *
                                            pixel_bytes(input->scan->frames[FRAMES_VIEWS].type);
    return row_block_copy(block, &later, &part, error);
}

bool row_cache_has(const RowCache *cache, const bool *wanted, int rows) {
    for (int row = 0; row < rows; row++)
        if (wanted[row] && row_block_find(&cache->block, row) < 0) return false;
    return true;
}

bool row_cache_hold(RowCache *cache, const Input *input, const bool *wanted, int64_t budget, Error *error) {
    if (row_cache_has(cache, wanted, input->scan->rows)) return true;
    int *rows = allocate(input->scan->rows, sizeof *rows, error), count = 0;
    if (!rows) return false;
    for (int row = 0; row < input->scan->rows; row++)
        if (wanted[row] || row_block_find(&cache->block, row) >= 0) rows[count++] = row;
    row_cache_drop(cache);
    const int64_t bytes = row_block_bytes(input, count);
    bool ok = true;
    if (bytes <= budget) {
        cache->memory = pages_allocate(bytes, error);
        cache->bytes = bytes;
        cache->rows_digest = input->rows_digest;
        cache->block = row_block_in(cache->memory, input, count);
        cache->block.count = count;
        if (cache->memory) memcpy(cache->block.rows, rows, (size_t)count * sizeof *rows);
        ok = cache->memory && row_block_read(&cache->block, input, error);
    }
    if (!ok) row_cache_drop(cache);
    free(rows);
    return ok;
}

void row_cache_drop(RowCache *cache) {
    pages_release(cache->memory, cache->bytes);
    *cache = (RowCache){0};
}

void row_cache_serve(RowCache *cache, const Input *input) {
    if (cache->rows_digest != input->rows_digest) row_cache_drop(cache);
}

/* The choice of flats and darks rests on the views, so they are read again, into the same room. */
bool row_cache_narrow(RowCache *cache, const Input *wider, const Input *input, Error *error) {
    const References *before = &wider->references, *now = &input->references;
    if (cache->rows_digest != wider->rows_digest || wider->rows_digest == input->rows_digest ||
        now->series_count > before->series_count || now->flat_count > before->flat_count ||
        now->dark_count > before->dark_count) {
        row_cache_serve(cache, input);
        return true;
    }
    RowBlock *block = &cache->block;
    const Selection *all = &wider->selection, *kept = &input->selection;
    const int64_t bytes =
        (int64_t)block->count * input->scan->columns * pixel_bytes(input->scan->frames[FRAMES_VIEWS].type);
    for (int view = 0; view < kept->views; view++) {
        const int from = count_below(all->frames, all->views, kept->frames[view]);
        if (from > view)
            memcpy((char *)block->views + view * bytes, (char *)block->views + from * bytes, (size_t)bytes);
    }
    cache->rows_digest = input->rows_digest;
    return read_references(block, input, FRAMES_DARKS, error) && read_references(block, input, FRAMES_FLATS, error);
}
