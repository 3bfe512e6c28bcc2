/* A zinger is a pixel that a stray photon hit in one view. One that outshines the median of the other pixels of a
 * square window by the threshold, in transmission, becomes that median. */
#pragma once

#include "backend/backend.h"

typedef struct {
    Extent extent;
    Planes in, out;
    int rows;
    int reach; /* of the window, on each side of its pixel */
    float threshold;
    bool integrals;
} ZingerJob;

/* Reflects about the end pixel, so that a pixel on the border is not its own neighbour. */
SHARED_INLINE int neighbour_index(int index, int count) {
    return clamp_int(index < 0 ? -index : index >= count ? 2 * (count - 1) - index : index, 0, count - 1);
}

typedef struct {
    const ZingerJob *job;
    const float *line; /* of the pixel in its middle */
    int row, column;
    int slot; /* of that row in the rolling buffer */
} Window;

/* As line_of(), whose division would cost more than comparing a row of the window. */
SHARED_INLINE const float *window_line(const Window *window, int down) {
    const Planes *in = &window->job->in;
    const int step = neighbour_index(window->row + down, window->job->rows) - window->row, slot = window->slot + step;
    return window->line + (step + (slot < 0               ? in->capacity
                                   : slot >= in->capacity ? -in->capacity
                                                          : 0)) *
                              in->plane_stride;
}

SHARED_INLINE float transmission_of(const ZingerJob *job, float value) {
    return job->integrals ? expf(min_float(-value, 80)) : value;
}

/* A pixel is no zinger if over half of its neighbours are about as bright or brighter, which the first half of most
 * windows shows. The margin covers rounding, so that this never misses one. */
SHARED_INLINE bool may_be_zinger(const Window *window, int reach, bool at_border) {
    const ZingerJob *job = window->job;
    const float own = transmission_of(job, window->line[window->column]);
    const float level = own + 1e-4F * fabsf(own) - 0.9999F * job->threshold;
    const float sign = job->integrals ? -1.F : 1.F, bright = job->integrals ? logf(max_float(level, 0)) : level;
    const int half = 2 * reach * (reach + 1);
    int count = -1; /* the pixel itself is among them */
    for (int down = -reach; down <= reach && count <= half; down++) {
        const float *line = window_line(window, down);
        for (int across = -reach; across <= reach; across++) {
            const int column = window->column + across;
            count += sign * line[at_border ? neighbour_index(column, job->extent.columns) : column] >= bright;
        }
    }
    return count <= half;
}

/* The neighbours on the two sides of a pivot. */
typedef struct {
    int count;          /* of those up to the pivot */
    float below, above; /* the largest of those, and the least of the others */
} Partition;

SHARED_INLINE Partition partition_neighbours(const Window *window, float pivot) {
    const int reach = window->job->reach;
    Partition parts = {0, -INFINITY, INFINITY};
    for (int down = -reach; down <= reach; down++) {
        const float *line = window_line(window, down);
        for (int across = -reach; across <= reach; across++) {
            if (down == 0 && across == 0) continue;
            const float value = line[neighbour_index(window->column + across, window->job->extent.columns)];
            parts.count += value <= pivot;
            parts.below = max_float(parts.below, value <= pivot ? value : -INFINITY);
            parts.above = min_float(parts.above, value <= pivot ? INFINITY : value);
        }
    }
    return parts;
}

/* The mean of the middle two, by bisecting the range of values that holds both. That reads the window up to about ten
 * times, and needs no copy of it, for which a GPU's thread has no room. */
SHARED_INLINE float median_of_neighbours(const Window *window) {
    const int half = 2 * window->job->reach * (window->job->reach + 1);
    float least = partition_neighbours(window, -INFINITY).above, most = partition_neighbours(window, INFINITY).below;
    while (least < most) {
        const float middle = (least + most) / 2;
        const Partition parts = partition_neighbours(window, middle < most ? middle : least);
        if (parts.count == half) return (parts.below + parts.above) / 2;
        if (parts.count > half)
            most = parts.below;
        else
            least = parts.above;
    }
    return least;
}

SHARED_INLINE Event zingers_at(const ZingerJob *job, int row, int view, int column) {
    const Window window = {job, line_of(&job->in, row, view), row, column, (row - job->in.origin) % job->in.capacity};
    float *out = line_of(&job->out, row, view) + column;
    const float value = window.line[column];
    const bool at_border = column < job->reach || column >= job->extent.columns - job->reach;
    /* With constants, the compiler unrolls the usual case. */
    const bool suspect = job->reach == 1 && !at_border ? may_be_zinger(&window, 1, false)
                                                       : may_be_zinger(&window, job->reach, at_border);
    const float median = suspect ? median_of_neighbours(&window) : value;
    const bool is_zinger = suspect && transmission_of(job, value) - transmission_of(job, median) > job->threshold;
    *out = is_zinger ? median : value;
    return is_zinger ? EVENT_ZINGER : EVENT_NONE;
}

DECLARE_FORMULA(zingers, ZingerJob);
