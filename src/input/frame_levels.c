#include "input/frame_levels.h"

#include <math.h>
#include <stdlib.h>

#include "base/order.h"
#include "input/open_beam.h"
#include "scan/read.h"

enum { SAMPLED_VIEWS = 9, FRAMES_PER_READ = 64, MOST_PATCH_PIXELS = 16 };

static void measure_frame(const void *pixels, PixelType type, int64_t first, int rows, int columns, float *line,
                          float *mean, float *border) {
    double sum = 0;
    for (int row = 0; row < rows; row++) {
        for (int column = 0; column < columns; column++) {
            const float value = pixel_value(pixels, type, first++);
            line[column] = isfinite(value) ? value : 0;
            sum += line[column];
        }
        *border = max_float(*border, brighter_border(line, columns, false));
    }
    *mean = (float)(sum / rows / columns);
}

static float patch_median(const void *pixels, PixelType type, int64_t first, int width) {
    float values[MOST_PATCH_PIXELS];
    int count = 0;
    for (int column = 0; column < width; column += divide_up(width, MOST_PATCH_PIXELS)) {
        values[count] = pixel_value(pixels, type, first + column);
        count += isfinite(values[count]) != 0;
    }
    return count ? select_median(values, count) : NAN;
}

static void measure_patches(const Levels *levels, const void *pixels, PixelType type, int64_t first, int columns,
                            float *patches) {
    for (int row = 0; row < levels->rows; row++, first += columns)
        for (int i = 0; i < levels->patches_per_row; i++)
            *patches++ = patch_median(pixels, type, first + i * columns / levels->patches_per_row,
                                      columns / levels->patches_per_row);
}

/* The differences are clipped at four times their mean, which leaves out hot pixels and cosmic rays. */
static float noise_between_frames(const void *pixels, PixelType type, int64_t frame_pixels) {
    double mean = INFINITY;
    for (int pass = 0; pass < 2; pass++) {
        double sum = 0, count = 0;
        for (int64_t i = 0; i < frame_pixels; i++) {
            const float difference = fabsf(pixel_value(pixels, type, i) - pixel_value(pixels, type, frame_pixels + i));
            if (isfinite(difference)) sum += fmin(difference, 4 * mean), count++;
        }
        mean = count > 0 ? sum / count : 0;
    }
    return (float)(mean * sqrt(M_PI) / 2);
}

static int common_factor(const void *pixels, PixelType type, int64_t count) {
    int factor = 0;
    bool varied = false;
    for (int64_t i = 0; i < count && factor != 1; i++) {
        const float value = fabsf(pixel_value(pixels, type, i));
        if (!(value < 1e9F) || value != rintf(value)) return 0;
        varied = varied || (factor && value > 0 && (int)value != factor);
        for (int other = (int)value; other;) {
            const int rest = factor % other;
            factor = other, other = rest;
        }
    }
    return varied ? factor : 0;
}

/* Noise does not reach so far below zero, and a marker for bad pixels has only one value. */
static bool look_wrapped(const void *pixels, PixelType type, int64_t count) {
    if (type != PIXEL_FLOAT32) return false;
    float first_negative = 0;
    int64_t others = 0;
    for (int64_t i = 0; i < count; i++) {
        const float value = pixel_value(pixels, type, i);
        if (!(value >= INT16_MIN && value <= INT16_MAX) || value != (float)(int)value) return false;
        if (value > -1024) continue;
        if (first_negative == 0) first_negative = value;
        others += value != first_negative;
    }
    return others > count / 1000;
}

static void describe_counts(const void *pixels, PixelType type, int frames, int64_t frame_pixels, Levels *levels) {
    levels->noise = frames > 1 ? noise_between_frames(pixels, type, frame_pixels) : 0;
    levels->factor = common_factor(pixels, type, frames * frame_pixels);
    levels->wrapped = look_wrapped(pixels, type, frames * frame_pixels);
}

bool measure_levels(const Scan *scan, const Selection *selection, FrameKind kind, Pool *pool, Levels *levels,
                    Heap *heap, Error *error) {
    const FrameSet *set = &scan->frames[kind];
    int rows[LEVEL_ROWS];
    const int row_count = min_int(LEVEL_ROWS, scan->rows);
    for (int i = 0; i < row_count; i++) rows[i] = (2 * i + 1) * scan->rows / (2 * row_count);
    const int64_t frame_pixels = (int64_t)row_count * scan->columns;
    *levels = (Levels){.count = kind == FRAMES_VIEWS ? min_int(selection->views, SAMPLED_VIEWS) : set->count,
                       .rows = row_count,
                       .patches_per_row = clamp_int(scan->columns / 4, 1, LEVEL_PATCHES_PER_ROW)};
    const int64_t patches = kind == FRAMES_DARKS ? 0 : row_count * levels->patches_per_row;
    levels->patches = heap_allocate(heap, levels->count * patches, sizeof(float), error);
    levels->frames = heap_allocate(heap, levels->count, sizeof(int), error);
    levels->means = heap_allocate(heap, levels->count, sizeof(float), error);
    levels->borders = heap_allocate(heap, levels->count, sizeof(float), error);
    levels->scratch = heap_allocate(heap, levels->count, sizeof(float), error);
    void *pixels = allocate(FRAMES_PER_READ * frame_pixels, sizeof(float), error);
    float *line = allocate(scan->columns, sizeof(float), error);
    bool ok =
        levels->frames && levels->means && levels->borders && levels->patches && levels->scratch && pixels && line;
    for (int i = 0; ok && i < levels->count; i++)
        levels->frames[i] = kind == FRAMES_VIEWS ? selection->frames[i * selection->views / levels->count] : i;
    for (int first = 0; ok && first < levels->count; first += FRAMES_PER_READ) {
        const ScanRead read = {.kind = kind,
                               .frames = levels->frames + first,
                               .frame_count = min_int(FRAMES_PER_READ, levels->count - first),
                               .rows = rows,
                               .row_count = row_count,
                               .pixels = pixels};
        ok = scan_read(scan, &read, pool, error);
        for (int i = 0; ok && i < read.frame_count; i++)
            measure_frame(pixels, set->type, i * frame_pixels, row_count, scan->columns, line,
                          &levels->means[first + i], &levels->borders[first + i]);
        for (int i = 0; ok && patches && i < read.frame_count; i++)
            measure_patches(levels, pixels, set->type, i * frame_pixels, scan->columns,
                            levels->patches + (first + i) * patches);
        if (ok && first == 0) describe_counts(pixels, set->type, read.frame_count, frame_pixels, levels);
    }
    free(pixels);
    free(line);
    return ok;
}

float usual_level(const Levels *levels, float least, float most) {
    int count = 0;
    for (int i = 0; i < levels->count; i++)
        if (levels->means[i] >= least && levels->means[i] <= most) levels->scratch[count++] = levels->means[i];
    return count ? select_rank(levels->scratch, count, count / 2) : NAN;
}
