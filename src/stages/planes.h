/* The shapes that all stages work on. Compiled as C for the CPU and as CUDA C++ for the GPU. */
#ifndef RECON_STAGES_PLANES_H
#define RECON_STAGES_PLANES_H

#include <math.h>

#include "base/sizes.h"

/* first to end - 1. */
typedef struct {
    int first, end;
} Span;

SHARED_INLINE int span_length(Span span) {
    return span.end - span.first;
}

/* A ring of planes in device memory. Before backprojection a plane is a detector row and its lines are views; after
 * it, a plane is a slice. Plane p lies in slot (p - origin) mod capacity. Strides count elements. */
typedef struct {
    void *base;
    int64_t plane_stride, line_stride;
    int capacity, origin;
} Planes;

SHARED_INLINE int64_t line_offset(const Planes *planes, int plane, int line) {
    return (plane - planes->origin) % planes->capacity * planes->plane_stride + line * planes->line_stride;
}

SHARED_INLINE float *line_of(const Planes *planes, int plane, int line) {
    return (float *)planes->base + line_offset(planes, plane, line);
}

/* The points of a job: every column of every line of these planes. */
typedef struct {
    Span planes;
    int lines, columns;
    /* EVENT_KINDS counters for each plane, the first for planes.first; NULL where the stage reports nothing. */
    unsigned long long *events;
} Extent;

/* What a formula reports about its point. */
typedef enum {
    EVENT_NONE,
    EVENT_FILLED,     /* a bad pixel, filled from its neighbours */
    EVENT_UNFILLABLE, /* a bad pixel with no good neighbour */
    EVENT_LIMITED,    /* held at the least transmission, or at an end of the integer range */
    EVENT_KINDS
} Event;

/* A rectangle of a slice, in pixels from the corner of the reconstructed region. */
typedef struct {
    Span x, y;
} Window;

/* In half pixels, so that the test is exact. */
typedef struct {
    int twice_x, twice_y;
    int64_t squared_diameter;
} Circle;

SHARED_INLINE bool in_circle(const Circle *circle, int x, int y) {
    const int64_t dx = 2 * x - circle->twice_x, dy = 2 * y - circle->twice_y;
    return dx * dx + dy * dy <= circle->squared_diameter;
}

/* Whether any pixel of the rectangle is in the circle. */
SHARED_INLINE bool touches_circle(const Circle *circle, Window window) {
    return in_circle(circle, clamp_int(circle->twice_x / 2, window.x.first, window.x.end - 1),
                     clamp_int(circle->twice_y / 2, window.y.first, window.y.end - 1));
}

/* Unlike fminf() and fmaxf() these are one instruction on x86. No stage passes them a NaN. */
SHARED_INLINE float min_float(float a, float b) {
    return a < b ? a : b;
}

SHARED_INLINE float max_float(float a, float b) {
    return a > b ? a : b;
}

#endif
