/* The voxels of a stored volume, as floats in the output's units. */
#pragma once

#include "backend/backend.h"
#include "base/pixels.h"

typedef struct {
    Extent extent;
    Planes raw; /* of `type`, the volume's full width */
    Planes out;
    PixelType type;
    int first_column;
    float scale;
} VoxelsJob;

/* One NaN would spread through all that a denoiser reaches, and so would the square of a marker such as 3e38. */
SHARED_INLINE Event voxels_at(const VoxelsJob *job, int slice, int line, int column) {
    const int64_t at = line_offset(&job->raw, slice, line) + job->first_column + column;
    const float value = job->scale * pixel_value(job->raw.base, job->type, at);
    const bool usable = fabsf(value) < 1e18F;
    line_of(&job->out, slice, line)[column] = usable ? value : 0;
    return usable ? EVENT_NONE : EVENT_UNFILLABLE;
}

DECLARE_FORMULA(voxels, VoxelsJob);
