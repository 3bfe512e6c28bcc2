#include "volume/picture.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/order.h"
#include "volume/font.h"

enum { BACKGROUND = 32, CONTRAST_SAMPLES_PER_SET = 4096, CHARACTER_PITCH = GLYPH_WIDTH + 1 };

void sample_row(const void *row, VoxelType type, int length, float *values, int count) {
    for (int i = 0; i < count; i++) {
        const int at = sample_position(i, count, length);
        values[i] = type == VOXEL_FLOAT32  ? ((const float *)row)[at]
                    : type == VOXEL_UINT16 ? (float)((const uint16_t *)row)[at]
                                           : (float)((const uint8_t *)row)[at];
    }
}

/* How much of pixel `at` lies between `from` and `to`. */
static double covered(int at, double from, double to) {
    return (to < at + 1 ? to : at + 1) - (from > at ? from : at);
}

static float mean_over(const Thumbnail *whole, double left, double right, double top, double bottom) {
    double sum = 0;
    for (int y = (int)top; y < bottom; y++)
        for (int x = (int)left; x < right; x++)
            sum += covered(y, top, bottom) * covered(x, left, right) * whole->values[(int64_t)y * whole->width + x];
    return (float)(sum / ((right - left) * (bottom - top)));
}

void thumbnail_average(const Thumbnail *whole, Panel area, const Thumbnail *thumbnail) {
    const int width = thumbnail->width, height = thumbnail->height;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            thumbnail->values[y * width + x] =
                mean_over(whole, area.left + (double)x * area.width / width, area.left + (x + 1.0) * area.width / width,
                          area.top + (double)y * area.height / height, area.top + (y + 1.0) * area.height / height);
}

bool contrast_find(const Thumbnail *sets, int set_count, Contrast *contrast, Error *error) {
    float *values = allocate((int64_t)set_count * CONTRAST_SAMPLES_PER_SET, sizeof *values, error);
    if (!values) return false;
    const float corner = sets[0].values[0];
    int count = 0;
    for (const Thumbnail *set = sets; set < sets + set_count; set++) {
        const int size = set->width * set->height;
        /* An odd step, so that the samples do not line up in a few columns. */
        for (int i = 0; i < size; i += divide_up(size, CONTRAST_SAMPLES_PER_SET) | 1)
            if (set->values[i] != corner && isfinite(set->values[i])) values[count++] = set->values[i];
    }
    const int outliers = count / 100;
    contrast->low = count ? select_rank(values, count, outliers) : corner;
    contrast->high = count ? select_rank(values, count, count - 1 - outliers) : corner;
    if (contrast->low == contrast->high)
        *contrast = (Contrast){fmin(contrast->low, corner), fmax(contrast->high, corner)};
    free(values);
    return true;
}

bool picture_create(Picture *picture, int width, int height, Error *error) {
    *picture = (Picture){width, height, allocate((int64_t)width * height, 1, error)};
    if (picture->pixels) memset(picture->pixels, BACKGROUND, (size_t)width * (size_t)height);
    return picture->pixels != NULL;
}

static uint8_t *pixel_at(Picture *picture, int x, int y) {
    return &picture->pixels[(int64_t)y * picture->width + x];
}

/* NAN is black. The loop is written to run in vectors, which a step of 1 lets it load whole. */
static void draw_line(const float *restrict values, double step, Contrast contrast, int width, uint8_t *pixels) {
    const double scale = contrast.high > contrast.low ? UINT8_MAX / (contrast.high - contrast.low) : 0;
    for (int x = 0; x < width; x++) {
        const double grey = (values[step == 1 ? x : (int)((x + 0.5) * step)] - contrast.low) * scale + 0.5;
        const double above_black = grey > 0 ? grey : 0;
        pixels[x] = (uint8_t)(above_black < UINT8_MAX ? above_black : UINT8_MAX);
    }
}

void picture_draw(Picture *picture, Panel box, const Thumbnail *samples, Contrast contrast) {
    for (int y = 0; y < box.height; y++)
        draw_line(samples->values + (int64_t)sample_position(y, box.height, samples->height) * samples->width,
                  (double)samples->width / box.width, contrast, box.width, pixel_at(picture, box.left, box.top + y));
}

void picture_outline(Picture *picture, Panel box, int thickness) {
    for (int y = 0; y < box.height; y++)
        for (int x = 0; x < box.width; x++)
            if (min_int(min_int(x, box.width - 1 - x), min_int(y, box.height - 1 - y)) < thickness)
                *pixel_at(picture, box.left + x, box.top + y) = UINT8_MAX;
}

void picture_label(Picture *picture, int left, int top, int width, const char *text) {
    const int length = (int)strlen(text), zoom = 2 * CHARACTER_PITCH * length <= width ? 2 : 1;
    const int shown = min_int(length, width / CHARACTER_PITCH);
    top += (LABEL_HEIGHT - zoom * GLYPH_HEIGHT) / 2;
    for (const char *character = text + length - shown; *character; character++, left += zoom * CHARACTER_PITCH)
        for (int y = 0; y < zoom * GLYPH_HEIGHT; y++)
            for (int x = 0; x < zoom * GLYPH_WIDTH; x++)
                if (font_has_ink(*character, x / zoom, y / zoom)) *pixel_at(picture, left + x, top + y) = UINT8_MAX;
}
