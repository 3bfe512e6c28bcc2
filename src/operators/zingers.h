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

SHARED_INLINE float transmission_of(const ZingerJob *job, float value) {
    return job->integrals ? expf(min_float(-value, 80)) : value;
}

/* A pixel is no zinger if over half of its neighbours are about as bright or brighter, which the first half of most
 * windows shows. The margin covers rounding, so that this never misses one. */
SHARED_INLINE bool may_be_zinger(const ZingerJob *job, int reach, bool at_border, int row, int view, int column) {
    const float own = transmission_of(job, line_of(&job->in, row, view)[column]);
    const float level = own + 1e-4F * fabsf(own) - 0.9999F * job->threshold;
    const float sign = job->integrals ? -1.F : 1.F, bright = job->integrals ? logf(max_float(level, 0)) : level;
    int count = -1; /* the pixel itself is among them */
    for (int down = -reach; down <= reach; down++) {
        const float *line = line_of(&job->in, neighbour_index(row + down, job->rows), view);
        for (int across = -reach; across <= reach; across++)
            count += sign * line[at_border ? neighbour_index(column + across, job->extent.columns) : column + across] >=
                     bright;
        if (reach > 1 && count > 2 * reach * (reach + 1)) break;
    }
    return count <= 2 * reach * (reach + 1);
}

/* The neighbours on the two sides of a pivot. */
typedef struct {
    int count;          /* of those up to the pivot */
    float below, above; /* the largest of those, and the least of the others */
} Partition;

SHARED_INLINE Partition partition_neighbours(const ZingerJob *job, int row, int view, int column, float pivot) {
    Partition parts = {0, -INFINITY, INFINITY};
    for (int r = row - job->reach; r <= row + job->reach; r++) {
        const float *line = line_of(&job->in, neighbour_index(r, job->rows), view);
        for (int c = column - job->reach; c <= column + job->reach; c++) {
            if (r == row && c == column) continue;
            const float value = line[neighbour_index(c, job->extent.columns)];
            parts.count += value <= pivot;
            parts.below = value <= pivot ? max_float(parts.below, value) : parts.below;
            parts.above = value <= pivot ? parts.above : min_float(parts.above, value);
        }
    }
    return parts;
}

/* The mean of the middle two, by bisecting the range of values that holds both. That reads the window about ten times,
 * and needs no copy of it, for which a GPU's thread has no room. */
SHARED_INLINE float median_of_neighbours(const ZingerJob *job, int row, int view, int column) {
    const int half = 2 * job->reach * (job->reach + 1);
    float least = partition_neighbours(job, row, view, column, -INFINITY).above,
          most = partition_neighbours(job, row, view, column, INFINITY).below;
    while (least < most) {
        const float middle = (least + most) / 2;
        const Partition parts = partition_neighbours(job, row, view, column, middle < most ? middle : least);
        if (parts.count == half) return (parts.below + parts.above) / 2;
        if (parts.count > half)
            most = parts.below;
        else
            least = parts.above;
    }
    return least;
}

SHARED_INLINE Event zingers_at(const ZingerJob *job, int row, int view, int column) {
    const float value = line_of(&job->in, row, view)[column];
    const bool at_border = column < job->reach || column >= job->extent.columns - job->reach;
    /* With constants, the compiler unrolls the usual case. */
    const bool suspect = job->reach == 1 && !at_border ? may_be_zinger(job, 1, false, row, view, column)
                                                       : may_be_zinger(job, job->reach, at_border, row, view, column);
    const float median = suspect ? median_of_neighbours(job, row, view, column) : value;
    const bool is_zinger = suspect && transmission_of(job, value) - transmission_of(job, median) > job->threshold;
    line_of(&job->out, row, view)[column] = is_zinger ? median : value;
    return is_zinger ? EVENT_ZINGER : EVENT_NONE;
}

DECLARE_FORMULA(zingers, ZingerJob);
