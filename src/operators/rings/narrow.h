/* How far a column stands out of its neighbours. A stripe does; the edge of a body, however dense, does not. */
#pragma once

#include "operators/rings/median.h"

/* The one nearer to 0, or 0 if their signs differ. */
SHARED_INLINE float lesser_change(float a, float b) {
    return max_float(min_float(a, b), 0) + min_float(max_float(a, b), 0);
}

/* `change`, held to `leeway` beyond the range from 0 to `evidence`. */
SHARED_INLINE float bounded_change(float change, float evidence, float leeway) {
    return min_float(max_float(change, min_float(evidence, 0) - leeway), max_float(evidence, 0) + leeway);
}

/* The part of `height` by which a value also stands out of one of its flanks, continued as a straight line. The round
 * top of a thin body lies under both lines. A flank starts where the widest stripe that a median of `width` removes
 * must have ended. */
SHARED_INLINE float beyond_flanks(const float *line, int columns, int column, int width, float height) {
    const int step = (width / 2 + 1) / 2, last = columns - 1;
    const float left = line[column] - 2 * line[max_int(column - step, 0)] + line[max_int(column - 2 * step, 0)],
                right = line[column] - 2 * line[min_int(column + step, last)] + line[min_int(column + 2 * step, last)];
    return lesser_change(height, height > 0 ? max_float(left, right) : min_float(left, right));
}

/* Each line is the mean of some views that lie close together. */
typedef struct {
    Extent extent;
    Planes levels, smooth, narrow;
    int width;
} NarrowJob;

SHARED_INLINE Event smooth_levels_at(const NarrowJob *job, int row, int line, int column) {
    line_of(&job->smooth, row, line)[column] =
        profile_median(line_of(&job->levels, row, line), job->extent.columns, column, job->width);
    return EVENT_NONE;
}

/* What a median leaves of a line. A median passes a slope together with any stripe smaller than its steps, so the
 * slope is taken out first: the gentler of those on the two sides, which leaves edges and peaks alone. */
SHARED_INLINE Event narrow_part_at(const NarrowJob *job, int row, int line, int column) {
    const float *level = line_of(&job->levels, row, line), *smooth = line_of(&job->smooth, row, line);
    const int half = job->width / 2, columns = job->extent.columns;
    const float before = smooth[column] - smooth[max_int(column - half, 0)],
                after = smooth[min_int(column + half, columns - 1)] - smooth[column];
    const float slope = lesser_change(before, after) / (float)half;
    line_of(&job->narrow, row, line)[column] =
        level[column] - window_median(level, 1, columns, column, job->width, slope, smooth[column]);
    return EVENT_NONE;
}

DECLARE_FORMULA(smooth_levels, NarrowJob);
DECLARE_FORMULA(narrow_part, NarrowJob);

/* With buffers for `batch` sinograms. */
NarrowJob narrow_reserve(int batch, int lines, int columns, int width, Arena *arena);

/* Fills `narrow` from `levels`. After that, `smooth` is free for other uses. */
bool narrow_find(const NarrowJob *reserved, Device *device, Span rows, Error *error) MUST_CHECK;
