/* The arrays that all jobs work on. Compiled as C for the CPU and as CUDA C++ for the GPU. */
#pragma once

#include <math.h>

#include "base/span.h"

/* Planes of lines in device memory. Before reconstruction a plane is a detector row and its lines are views; after it,
 * a plane is a slice. The buffer rolls: plane p lies in slot (p - origin) mod capacity, so a new plane takes the place
 * of the oldest. Strides count elements. */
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
    /* EVENT_KINDS counters for each plane, the first for planes.first; NULL where the job reports nothing. */
    unsigned long long *events;
} Extent;

/* What a formula reports about its point. */
typedef enum {
    EVENT_NONE,
    EVENT_FILLED,     /* a bad pixel, filled from its neighbours */
    EVENT_UNFILLABLE, /* a bad pixel with no good neighbour */
    EVENT_LIMITED,    /* held at the least transmission, or at an end of the integer range */
    EVENT_ZINGER,     /* replaced by the median of its neighbours */
    EVENT_KINDS
} Event;

/* Lines of slices on a device start on whole vectors, and wide ones on whole cache lines. */
static inline int slice_pitch(int width) {
    return round_up(width, width < 512 ? 4 : 32);
}
