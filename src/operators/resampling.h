/* Undoes the axis's tilt t and each view's vertical shift v in one interpolation. The pixel at s columns from the
 * view's centre and z rows from the middle row takes the line integral at
 *
 *     column = centre + s cos t + z sin t,    row = middle + v + z cos t - s sin t.
 *
 * A view keeps its horizontal shift, which the method allows for. Beyond the detector, its nearest pixel stands in. */
#pragma once

#include "backend/backend.h"

enum { SPLINE_REACH = 3, SPLINE_TAPS = 2 * SPLINE_REACH };

/* In binned pixels. */
typedef struct {
    float center, shift;
} ViewPlace;

typedef struct {
    Extent extent;
    Planes in, out;
    const ViewPlace *views;
    int rows;
    float middle, sine, versine; /* the versine is 1 - cos t */
    float opaque;                /* opaque_level() */
} ResampleJob;

/* From a pixel to where its value lies. Unlike a position, it keeps its precision on a large detector. */
typedef struct {
    float columns, rows;
} Displacement;

SHARED_INLINE Displacement displacement_at(const ResampleJob *job, int row, int view, int column) {
    const ViewPlace place = job->views[view];
    const float s = (float)column - place.center, z = (float)row - job->middle;
    const Displacement by = {z * job->sine - s * job->versine, place.shift - s * job->sine - z * job->versine};
    return by;
}

/* The natural cubic spline through six pixels, at `part` of the way from the third to the fourth. Midway it keeps 99%
 * of a wave of four pixels, where a cubic of four taps keeps 88% and a straight line 71%. */
SHARED_INLINE void spline_weights(float part, float weights[SPLINE_TAPS]) {
    const float rest = 1 - part, bend = part * rest * (1.F / 209);
    weights[0] = bend * (26 - 19 * part);
    weights[1] = -6 * weights[0];
    weights[2] = rest + bend * (206 - 247 * part);
    weights[3] = part + bend * (206 - 247 * rest);
    weights[5] = bend * (26 - 19 * rest);
    weights[4] = -6 * weights[5];
}

/* An opaque ray's value is no measurement, and so large that it would ring. So a pixel is opaque if the nearest one is,
 * and otherwise the nearest stands in for its opaque neighbours. */
SHARED_INLINE Event resample_at(const ResampleJob *job, int row, int view, int column) {
    const Displacement by = displacement_at(job, row, view, column);
    const int right = (int)by.columns - (by.columns < (float)(int)by.columns),
              down = (int)by.rows - (by.rows < (float)(int)by.rows);
    const float across = by.columns - (float)right, along = by.rows - (float)down;
    const int last_row = job->rows - 1, last_column = job->extent.columns - 1;

    /* The buffer rolls, and one remainder finds the slots of all six rows. */
    const int top = clamp_int(row + down + 1 - SPLINE_REACH, 0, last_row), capacity = job->in.capacity;
    const int top_slot = (top - job->in.origin) % capacity;
    const float *lines[SPLINE_TAPS];
    int columns[SPLINE_TAPS];
    for (int i = 0; i < SPLINE_TAPS; i++) {
        const int slot = top_slot + clamp_int(row + down + 1 - SPLINE_REACH + i, 0, last_row) - top;
        lines[i] = (const float *)job->in.base + view * job->in.line_stride +
                   (slot < capacity ? slot : slot - capacity) * job->in.plane_stride;
        columns[i] = clamp_int(column + right + 1 - SPLINE_REACH + i, 0, last_column);
    }
    const float nearest = (along < 0.5F ? lines[2] : lines[3])[across < 0.5F ? columns[2] : columns[3]];

    float column_weights[SPLINE_TAPS], row_weights[SPLINE_TAPS], sum = 0;
    spline_weights(across, column_weights);
    spline_weights(along, row_weights);
    for (int j = 0; j < SPLINE_TAPS; j++) {
        if (column_weights[j] == 0) continue; /* all but one, without a tilt */
        float value = 0;
        for (int i = 0; i < SPLINE_TAPS; i++) {
            const float pixel = lines[i][columns[j]];
            value += row_weights[i] * (pixel < job->opaque ? pixel : nearest);
        }
        sum += column_weights[j] * value;
    }
    line_of(&job->out, row, view)[column] = nearest < job->opaque ? sum : nearest;
    return EVENT_NONE;
}

DECLARE_FORMULA(resample, ResampleJob);
