/* Grey pictures for a first look: sampled slices, contrast and labels. */
#pragma once

#include "base/sizes.h"
#include "params/settings.h"

enum { PICTURE_MARGIN = 8, LABEL_HEIGHT = 22 };

typedef struct {
    int width, height;
    float *values;
} Thumbnail;

typedef struct {
    int width, height;
    uint8_t *pixels;
} Picture;

typedef struct {
    int left, top, width, height;
} Panel;

/* The values that become black and white. */
typedef struct {
    double low, high;
} Contrast;

/* Sample `index` of `count`, spread evenly over `length` positions. */
static inline int sample_position(int index, int count, int length) {
    return (int)((2 * (int64_t)index + 1) * length / (2 * (int64_t)count));
}

/* `length` on the scale at which `longest` becomes `side`; at least 1. */
static inline int scaled_length(int length, int longest, int side) {
    return max_int((int)((int64_t)length * side / longest), 1);
}

/* `count` samples of a row of `length` voxels. */
void sample_row(const void *row, VoxelType type, int length, float *values, int count);

/* Fills in each value as the mean of its share of `area`, which is no smaller than the thumbnail. */
void thumbnail_average(const Thumbnail *whole, Panel area, const Thumbnail *thumbnail);

/* From the 1st to the 99th percentile, leaving out the value of the very first sample, which is the mask's. */
bool contrast_find(const Thumbnail *sets, int set_count, Contrast *contrast, Error *error) MUST_CHECK;

/* The caller frees the pixels. */
bool picture_create(Picture *picture, int width, int height, Error *error) MUST_CHECK;
void picture_draw(Picture *picture, Panel box, const Thumbnail *samples, Contrast contrast);

/* A white line, `thickness` pixels wide, just inside the box. */
void picture_outline(Picture *picture, Panel box, int thickness);

/* One line, LABEL_HEIGHT tall. Text that is too long for `width` even in small letters loses its beginning. */
void picture_label(Picture *picture, int left, int top, int width, const char *text);
