/* A zinger is a pixel that a stray photon hit in one view. One that outshines the median of its eight neighbours by
 * the threshold, in transmission, becomes that median. */
#pragma once

#include "backend/backend.h"

typedef struct {
    Extent extent;
    Planes in, out;
    int rows;
    float threshold;
    bool integrals;
} ZingerJob;

/* Reflects about the end pixel, so that a pixel on the border is not its own neighbour. */
SHARED_INLINE int neighbour_index(int index, int count) {
    return clamp_int(index < 0 ? 1 : index >= count ? count - 2 : index, 0, count - 1);
}

/* The median of the eight neighbours, as the mean of the middle two. */
SHARED_INLINE float median_of_eight(const float values[8]) {
    float middle = 0;
    for (int i = 0; i < 8; i++) {
        int rank = 0;
        for (int j = 0; j < 8; j++) rank += values[j] < values[i] || (values[j] == values[i] && j < i);
        if (rank == 3 || rank == 4) middle += values[i];
    }
    return middle / 2;
}

SHARED_INLINE bool outshines(const ZingerJob *job, float value, float other) {
    return (job->integrals ? expf(min_float(-value, 80)) - expf(min_float(-other, 80)) : value - other) >
           job->threshold;
}

SHARED_INLINE Event zingers_at(const ZingerJob *job, int row, int view, int column) {
    const float *above = line_of(&job->in, neighbour_index(row - 1, job->rows), view);
    const float *level = line_of(&job->in, row, view);
    const float *below = line_of(&job->in, neighbour_index(row + 1, job->rows), view);
    const int left = neighbour_index(column - 1, job->extent.columns);
    const int right = neighbour_index(column + 1, job->extent.columns);
    const float around[8] = {above[left],  above[column], above[right],  level[left],
                             level[right], below[left],   below[column], below[right]};
    const float value = level[column];
    int far_darker = 0;
    for (int i = 0; i < 8; i++) far_darker += outshines(job, value, around[i]);
    const float median = far_darker >= 4 ? median_of_eight(around) : value;
    const bool is_zinger = far_darker >= 4 && outshines(job, value, median);
    line_of(&job->out, row, view)[column] = is_zinger ? median : value;
    return is_zinger ? EVENT_ZINGER : EVENT_NONE;
}

DECLARE_FORMULA(zingers, ZingerJob);
