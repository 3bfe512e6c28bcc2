/* Corrections within one view: zingers, binning and the beam's level. Line integrals (`integrals`) stay as they are,
 * because their exponential could underflow, or round small ones away. */
#ifndef RECON_STAGES_FRAMES_H
#define RECON_STAGES_FRAMES_H

#include "stages/planes.h"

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
    float value = level[column];
    int far_darker = 0;
    for (int i = 0; i < 8; i++) far_darker += outshines(job, value, around[i]);
    if (far_darker >= 4) {
        const float median = median_of_eight(around);
        if (outshines(job, value, median)) value = median;
    }
    line_of(&job->out, row, view)[column] = value;
    return EVENT_NONE;
}

typedef struct {
    Extent extent;
    Planes in, out;
    int binning;
} BinJob;

SHARED_INLINE Event bin_at(const BinJob *job, int row, int view, int column) {
    float sum = 0;
    for (int r = 0; r < job->binning; r++) {
        const float *pixels = line_of(&job->in, row * job->binning + r, view);
        for (int c = 0; c < job->binning; c++) sum += pixels[column * job->binning + c];
    }
    line_of(&job->out, row, view)[column] = sum / (float)(job->binning * job->binning);
    return EVENT_NONE;
}

/* The width of each border that may be open beam. */
SHARED_INLINE int border_width(int columns) {
    return clamp_int(columns / 32, 1, 32);
}

/* The mean of the brighter border: with an offset axis or a wide sample, only one may be open. */
SHARED_INLINE float brighter_border(const float *pixels, int columns, bool integrals) {
    const int count = border_width(columns);
    float left = 0, right = 0;
    for (int i = 0; i < count; i++) {
        left += pixels[i];
        right += pixels[columns - 1 - i];
    }
    return (integrals ? min_float(left, right) : max_float(left, right)) / (float)count;
}

/* beam_level has one line per row, with a column per view; beam_scale has the views' own extent. */
typedef struct {
    Extent extent;
    Planes in, levels, out;
    int width;
    const int *air_columns;
    int air_count; /* 0: the brighter border */
    bool integrals;
} BeamJob;

SHARED_INLINE Event beam_level_at(const BeamJob *job, int row, int line, int view) {
    const float *pixels = line_of(&job->in, row, view);
    float sum = 0;
    for (int i = 0; i < job->air_count; i++) sum += pixels[job->air_columns[i]];
    line_of(&job->levels, row, line)[view] =
        job->air_count ? sum / (float)job->air_count : brighter_border(pixels, job->width, job->integrals);
    return EVENT_NONE;
}

SHARED_INLINE Event beam_scale_at(const BeamJob *job, int row, int view, int column) {
    const float level = line_of(&job->levels, row, 0)[view], value = line_of(&job->in, row, view)[column];
    /* Borders this dark are no open beam, and dividing by them would only raise the noise. */
    line_of(&job->out, row, view)[column] = job->integrals ? value - level : level > 1e-3F ? value / level : value;
    return EVENT_NONE;
}

#endif
