/* The data b that a solver fits, and which rays have none: those beside the detector, and the opaque ones. */
#pragma once

#include "backend/backend.h"
#include "input/open_beam.h"

typedef struct {
    Planes sinograms;
    Planes offsets;   /* for each sinogram, what is subtracted from it; then the level to start from */
    int first_column; /* the detector's column under the solver's first */
    int columns;      /* of the detector */
    float opaque;     /* opaque_level() */
} Measured;

/* False for a ray without data. */
SHARED_INLINE bool measured_at(const Measured *data, int slice, int view, int column, float *value) {
    column += data->first_column;
    if (column < 0 || column >= data->columns) return false;
    const float integral = line_of(&data->sinograms, slice, view)[column];
    *value = integral - line_of(&data->offsets, slice, 0)[0];
    return integral < data->opaque;
}

/* A sample that is wider than the solver's field leaves mass outside it, which adds a nearly constant offset to every
 * ray. A solver would pile that mass up at the rim. So the offset is taken off: enough to make the ratio of the rays at
 * the detector's ends to the ray through the axis that of a cylinder which fills the field. Few rays cross the field's
 * outer part, so a solver would be slow to fill it: it starts from that cylinder. */
typedef struct {
    Extent extent; /* one point for each sinogram */
    Measured data;
    int views, axis, size;
    float left_share; /* of the left end in the mean of the two */
    float ratio;      /* 1 takes nothing off */
} OffsetJob;

SHARED_INLINE Event find_offset_at(const OffsetJob *job, int slice, int line, int column) {
    const int step = divide_up(job->views, 64), border = min_int(border_width(job->data.columns), 4);
    float ends = 0, middle = 0, count = 0;
    for (int view = 0; job->ratio < 1 && view < job->views; view += step)
        for (int i = 0; i < border; i++) {
            const float *pixels = line_of(&job->data.sinograms, slice, view);
            ends += job->left_share * pixels[i] + (1 - job->left_share) * pixels[job->data.columns - 1 - i];
            middle += pixels[job->axis];
            count += 1;
        }
    const float excess = count > 0 ? min_float((ends - job->ratio * middle) / (1 - job->ratio), ends) / count : 0;
    float *found = line_of(&job->data.offsets, slice, line) + column;
    found[0] = max_float(excess, 0);
    found[1] = count > 0 ? max_float(min_float(ends / job->ratio, middle) / count - found[0], 0) / (float)job->size : 0;
    return EVENT_NONE;
}

typedef struct {
    Extent extent;
    Measured data;
    Circle circle;
    Planes out;
} StartJob;

SHARED_INLINE Event start_at(const StartJob *job, int slice, int y, int x) {
    line_of(&job->out, slice, y)[x] = in_circle(&job->circle, x, y) ? line_of(&job->data.offsets, slice, 0)[1] : 0;
    return EVENT_NONE;
}

/* out = b - in on the rays with data, and 0 on the others. With no `in`, out = b. */
typedef struct {
    Extent extent;
    Measured data;
    Planes in, out;
} MisfitJob;

SHARED_INLINE Event misfit_at(const MisfitJob *job, int slice, int view, int column) {
    float value;
    if (!measured_at(&job->data, slice, view, column, &value))
        value = 0;
    else if (job->in.base)
        value -= line_of(&job->in, slice, view)[column];
    line_of(&job->out, slice, view)[column] = value;
    return EVENT_NONE;
}

DECLARE_FORMULA(find_offset, OffsetJob);
DECLARE_FORMULA(start, StartJob);
DECLARE_FORMULA(misfit, MisfitJob);
