/* Blurs, bins, interpolates and mirrors the pictures of opposite views. */
#pragma once

#include <math.h>

#include "analysis/geometry/opposites.h"

/* Each pass of 1 2 1 along both axes adds a variance of half a bin squared. `scratch` holds one picture. */
void picture_blur(const Opposites *shape, int passes, float *picture, float *scratch);

/* The first `count` pairs, with `across` by `down` of their bins in one. */
bool pictures_bin(const Opposites *opposites, int count, int across, int down, Opposites *binned, Heap *heap,
                  Error *error) MUST_CHECK;

/* Leaves what differs between the pictures. */
void pictures_subtract_mean(Opposites *opposites);

static inline float picture_line_integral(const Input *input, float value) {
    return input->scan->values == VALUES_LINE_INTEGRALS ? value : -2 * logf(max_float(value, 0.03F));
}

/* Bilinear. NAN off the picture. */
static inline float picture_at(const Opposites *shape, const float *picture, double x, double y) {
    if (!(x > -0.25 && x < shape->width - 0.75 && y > -0.25 && y < shape->height - 0.75)) return NAN;
    const int left = min_int((int)x, shape->width - 2), top = max_int(min_int((int)y, shape->height - 2), 0);
    const int down = shape->height > 1 ? shape->width : 0;
    const float *at = picture + (int64_t)top * shape->width + left, across = (float)(x - left);
    const float upper = at[0] + across * (at[1] - at[0]), lower = at[down] + across * (at[down + 1] - at[down]);
    return upper + (float)(y - top) * (lower - upper);
}

/* Takes bin (x, y) to its mirror image about the axis: (x0 + xx x + xy y, y0 + yx x + yy y). */
typedef struct {
    double x0, xx, xy, y0, yx, yy;
} Reflection;

/* The axis crosses the middle row at bin `center`, and `tilt` is in radians. */
static inline Reflection reflection_about(const Opposites *shape, double center, double tilt) {
    const double cosine = cos(2 * tilt), sine = sin(2 * tilt), aspect = (double)shape->bin_width / shape->bin_height;
    const double middle = shape->middle / shape->bin_height;
    return (Reflection){.x0 = center + cosine * center - sine / aspect * middle,
                        .xx = -cosine,
                        .xy = sine / aspect,
                        .y0 = middle - cosine * middle - sine * aspect * center,
                        .yx = sine * aspect,
                        .yy = cosine};
}

static inline float picture_reflected(const Opposites *shape, const float *picture, const Reflection *mirror, int x,
                                      int y) {
    return picture_at(shape, picture, mirror->x0 + mirror->xx * x + mirror->xy * y,
                      mirror->y0 + mirror->yx * x + mirror->yy * y);
}
