/* The last steps on a device: crops, masks, and converts to the output's type, as plain slices or as chunks; and makes
 * the coarser levels of a pyramid. */
#pragma once

#include "backend/backend.h"
#include "geometry/pyramid.h"
#include "params/settings.h"

SHARED_INLINE float get_voxel(const void *voxels, VoxelType type, int64_t at) {
    if (type == VOXEL_FLOAT32) return ((const float *)voxels)[at];
    return type == VOXEL_UINT16 ? (float)((const uint16_t *)voxels)[at] : (float)((const uint8_t *)voxels)[at];
}

/* An integer type drops the fraction. */
SHARED_INLINE void put_voxel(void *voxels, VoxelType type, int64_t at, float value) {
    if (type == VOXEL_FLOAT32)
        ((float *)voxels)[at] = value;
    else if (type == VOXEL_UINT16)
        ((uint16_t *)voxels)[at] = (uint16_t)(int)value;
    else
        ((uint8_t *)voxels)[at] = (uint8_t)(int)value;
}

typedef struct {
    Extent extent;
    Planes in, out;
    PyramidLevel chunks; /* how `out` is cut, in place of its strides; all zero for plain slices */
    Rectangle in_area, out_area;
    Circle mask;
    VoxelType type;
    float low, levels_per_unit;
} ConvertJob;

SHARED_INLINE Event convert_at(const ConvertJob *job, int slice, int line, int column) {
    const int x = job->out_area.x.first + column, y = job->out_area.y.first + line;
    const float *pixels = line_of(&job->in, slice, y - job->in_area.y.first);
    const int64_t at = job->chunks.chunk_depth ? voxel_offset(&job->chunks, slice - job->out.origin, y, x)
                                               : line_offset(&job->out, slice, line) + column;
    const bool inside = in_circle(&job->mask, x, y);
    const float value = inside ? pixels[x - job->in_area.x.first] : 0;
    if (job->type == VOXEL_FLOAT32) {
        put_voxel(job->out.base, VOXEL_FLOAT32, at, value);
        return EVENT_NONE;
    }
    const float top = job->type == VOXEL_UINT16 ? 65535.F : 255.F;
    const float exact = (value - job->low) * job->levels_per_unit;
    put_voxel(job->out.base, job->type, at, min_float(max_float(exact, 0), top) + 0.5F);
    return inside && (exact < 0 || exact > top) ? EVENT_LIMITED : EVENT_NONE;
}

DECLARE_FORMULA(convert, ConvertJob);

/* A voxel of the level after `fine`. The eight lie in one chunk. At an odd end the last voxel counts twice, which gives
 * the mean of those that exist. Sums of integers are exact, and a tie rounds to the even one, so the mean does not
 * drift. */
SHARED_INLINE float mean_of_eight(const void *voxels, VoxelType type, const PyramidLevel *fine, int slice, int y,
                                  int x) {
    const int64_t corner = voxel_offset(fine, 2 * slice, 2 * y, 2 * x);
    const int right = 2 * x + 1 < fine->width ? 1 : 0, down = 2 * y + 1 < fine->height ? fine->chunk_width : 0;
    const int behind = 2 * slice + 1 < fine->slices ? fine->chunk_height * fine->chunk_width : 0;
    float sums[2];
    for (int i = 0; i < 2; i++) {
        const int64_t at = corner + (i ? behind : 0);
        sums[i] = (get_voxel(voxels, type, at) + get_voxel(voxels, type, at + right)) +
                  (get_voxel(voxels, type, at + down) + get_voxel(voxels, type, at + down + right));
    }
    const float mean = (sums[0] + sums[1]) * 0.125F;
    return type == VOXEL_FLOAT32 ? mean : rintf(mean);
}

/* Slices count from the first block in `voxels`, and `fine.slices` of them are there. */
typedef struct {
    Extent extent;
    void *voxels;
    PyramidLevel fine, coarse;
    VoxelType type;
} HalveJob;

SHARED_INLINE Event halve_at(const HalveJob *job, int slice, int y, int x) {
    put_voxel(job->voxels, job->type, voxel_offset(&job->coarse, slice, y, x),
              mean_of_eight(job->voxels, job->type, &job->fine, slice, y, x));
    return EVENT_NONE;
}

DECLARE_FORMULA(halve, HalveJob);
