/* Parts of a slice and of the volume. Compiled as C and as CUDA C++. */
#pragma once

#include "base/span.h"

/* A rectangle of a slice, in pixels from the corner of the reconstructed region. */
typedef struct {
    Span x, y;
} Rectangle;

/* The voxels of a rectangle in some slices. */
typedef struct {
    Rectangle area;
    Span slices;
} Box;

/* The centre is doubled, because it may lie between two pixels. The test is then exact, in integers. */
typedef struct {
    int twice_x, twice_y;
    int64_t squared_diameter;
} Circle;

SHARED_INLINE bool in_circle(const Circle *circle, int x, int y) {
    const int64_t dx = 2 * x - circle->twice_x, dy = 2 * y - circle->twice_y;
    return dx * dx + dy * dy <= circle->squared_diameter;
}

/* Whether any pixel of the rectangle is in the circle. */
SHARED_INLINE bool touches_circle(const Circle *circle, Rectangle area) {
    return in_circle(circle, clamp_int(circle->twice_x / 2, area.x.first, area.x.end - 1),
                     clamp_int(circle->twice_y / 2, area.y.first, area.y.end - 1));
}
