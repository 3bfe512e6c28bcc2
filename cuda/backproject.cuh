// What the two backprojectors share.
#pragma once

#include "packed_views.cuh"

// Tiles lie on a grid from the region's corner, so that a pixel's sum does not depend on the area. Blocks go down
// strips of tiles: those that run together then read nearby bins, which keeps them in the L2 cache.
template <int TILE_X, int TILE_Y> struct Tiles {
    static_assert(CELL_MULTIPLE % TILE_X == 0 && CELL_MULTIPLE % TILE_Y == 0, "a tile lies in one cell");
    static __host__ __device__ Rectangle all(Rectangle area) {
        return {{area.x.first / TILE_X, divide_up(area.x.end, TILE_X)},
                {area.y.first / TILE_Y, divide_up(area.y.end, TILE_Y)}};
    }
    static int count(Rectangle area) {
        return span_length(all(area).x) * span_length(all(area).y);
    }
    static __device__ int2 corner(Rectangle area, int block) {
        constexpr int STRIP = 10;
        const Rectangle tiles = all(area);
        const int per_strip = STRIP * span_length(tiles.y), strip = block / per_strip, within = block % per_strip;
        const int across = min(STRIP, span_length(tiles.x) - strip * STRIP);
        return {(tiles.x.first + strip * STRIP + within % across) * TILE_X, (tiles.y.first + within / across) * TILE_Y};
    }
    // A tile with no pixel to compute would read beyond the margins.
    static __device__ bool has_work(const BackprojectJob &job, int2 corner) {
        const Rectangle &area = job.area;
        return touches_circle(&job.circle, {{max(corner.x, area.x.first), min(corner.x + TILE_X, area.x.end)},
                                            {max(corner.y, area.y.first), min(corner.y + TILE_Y, area.y.end)}});
    }
    // dx, dy, the corner's position within the tile's bins, and (as an int) the first of those.
    template <bool MAY_HAVE_CELLS> static __device__ float4 ray(const BackprojectJob &job, int view, int2 corner) {
        const Ray &ray = job.in.rays[job.slots.first + view];
        const double position =
            MAY_HAVE_CELLS ? bin_of_pixel(&job, &ray, corner.x, corner.y) : bin_along(&ray, corner.x, corner.y);
        const double first =
            floor(position + fmin(0.0, (TILE_X - 1) * ray.dx) + fmin(0.0, (TILE_Y - 1) * ray.dy) - 0.01);
        return {(float)ray.dx, (float)ray.dy, (float)(position - first), __int_as_float((int)first)};
    }
};

__device__ inline bool in_area(const Rectangle &area, int x, int y) {
    return x >= area.x.first && x < area.x.end && y >= area.y.first && y < area.y.end;
}

// `slice` counts from the job's first.
__device__ inline float *pixel_address(const BackprojectJob &job, int slice, int x, int y) {
    return line_of(&job.out, job.slices.first + slice, y - job.area.y.first) + (x - job.area.x.first);
}

__device__ inline void store_sum(const BackprojectJob &job, float *pixel, bool inside, float value) {
    *pixel = !inside ? 0 : job.accumulate ? *pixel + value : value;
}

// Adding this, rounding down, leaves the floor of a small positive number in the low bits.
constexpr float FLOOR_MAGIC = 8388608.f;

[[nodiscard]] bool backproject_tensor(CudaDevice *device, const BackprojectJob &job, Error *error);
