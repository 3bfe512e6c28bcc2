/* The last step on a device: crops, masks, and converts to the output's type. */
#pragma once

#include "backend/backend.h"
#include "params/settings.h"

typedef struct {
    Extent extent;
    Planes in, out;
    Rectangle in_area, out_area;
    Circle mask;
    VoxelType type;
    float low, levels_per_unit;
} ConvertJob;

SHARED_INLINE Event convert_at(const ConvertJob *job, int slice, int line, int column) {
    const int x = job->out_area.x.first + column, y = job->out_area.y.first + line;
    const float *pixels = line_of(&job->in, slice, y - job->in_area.y.first);
    const int64_t at = line_offset(&job->out, slice, line) + column;
    const bool inside = in_circle(&job->mask, x, y);
    const float value = inside ? pixels[x - job->in_area.x.first] : 0;
    if (job->type == VOXEL_FLOAT32) {
        ((float *)job->out.base)[at] = value;
        return EVENT_NONE;
    }
    const float top = job->type == VOXEL_UINT16 ? 65535.F : 255.F;
    const float exact = (value - job->low) * job->levels_per_unit;
    const int level = (int)(min_float(max_float(exact, 0), top) + 0.5F);
    if (job->type == VOXEL_UINT16)
        ((uint16_t *)job->out.base)[at] = (uint16_t)level;
    else
        ((uint8_t *)job->out.base)[at] = (uint8_t)level;
    return inside && (exact < 0 || exact > top) ? EVENT_LIMITED : EVENT_NONE;
}

DECLARE_FORMULA(convert, ConvertJob);
