/* The last stage: crop, mask, and convert to the output's type. */
#ifndef RECON_STAGES_FINISH_H
#define RECON_STAGES_FINISH_H

#include "params/settings.h"
#include "stages/planes.h"

typedef struct {
    Extent extent;
    Planes in, out;
    Window in_window, out_window;
    Circle mask;
    VoxelType type;
    float low, levels_per_unit;
} FinishJob;

SHARED_INLINE Event finish_at(const FinishJob *job, int slice, int line, int column) {
    const int x = job->out_window.x.first + column, y = job->out_window.y.first + line;
    const float *pixels = line_of(&job->in, slice, y - job->in_window.y.first);
    const int64_t at = line_offset(&job->out, slice, line) + column;
    const bool inside = in_circle(&job->mask, x, y);
    const float value = inside ? pixels[x - job->in_window.x.first] : 0;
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

#endif
