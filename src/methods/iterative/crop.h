/* From a solver's field to the region that was asked for, in output units. */
#pragma once

#include "backend/backend.h"

typedef struct {
    Extent extent;
    Planes in, out;
    Rectangle area;
    Circle circle;
    int x, y; /* where the region's corner lies in the field */
    float scale;
} CropJob;

SHARED_INLINE Event crop_at(const CropJob *job, int slice, int line, int column) {
    const int x = job->area.x.first + column, y = job->area.y.first + line;
    line_of(&job->out, slice, line)[column] =
        in_circle(&job->circle, x, y) ? job->scale * line_of(&job->in, slice, job->y + y)[job->x + x] : 0;
    return EVENT_NONE;
}

DECLARE_FORMULA(crop, CropJob);
