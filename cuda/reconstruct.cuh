// What the filter hands to the two backprojectors.
#pragma once

#include "device.cuh"

// Tensor cores truncate as they accumulate, so their sums restart for each chunk of views and are added in float32.
// That also bounds the buffer of filtered views.
constexpr int SLOT_MULTIPLE = 16, MOST_CHUNK_SLOTS = 4096 + 4 * SLOT_MULTIPLE;

// Which of a warp's 2 x 2 patches of 4 x 4 pixels lie so close along a view's rays that 8 bins serve two of them.
enum PatchSharing { SHARE_ACROSS, SHARE_DOWN, SHARE_RISING, SHARE_FALLING };

// Filtered views are [group of slices][slot][bin, with margins][slice]. A bin of halves ends in 16 spare bytes, which
// put 8 successive bins in different banks of shared memory.
constexpr int SINGLE_LANES = 16;

__host__ __device__ constexpr int half_bin_bytes(int lanes) {
    return 2 * lanes + 16;
}

inline int half_lanes(int slices) {
    return slices > 16 ? 64 : 16;
}

// Slots `slots` of the slices of `job`.
struct Chunk {
    ReconstructJob job;
    Span slots;
    int kind_ends[4];
    const Ray *rays;
    const void *packed;
    int bins; // with the margins
    const unsigned *peaks;
    float gain, scale;
    Circle circle;
};

// Each slice is scaled by its own power of two, so that its largest possible filtered value is just below half's limit.
__device__ inline int half_exponent(const Chunk &chunk, int slice) {
    const int exponent = (int)(__float_as_uint(__uint_as_float(chunk.peaks[slice]) * chunk.gain) >> 23) - 127;
    return min(14 - exponent, 100);
}

// Tiles lie on a grid from the region's corner, so that a pixel's sum does not depend on the window. Blocks go down
// strips of tiles: those that run together then read nearby bins, which keeps them in the L2 cache.
template <int TILE_X, int TILE_Y> struct Tiles {
    static __host__ __device__ Window all(Window window) {
        return {{window.x.first / TILE_X, divide_up(window.x.end, TILE_X)},
                {window.y.first / TILE_Y, divide_up(window.y.end, TILE_Y)}};
    }
    static int count(Window window) {
        return span_length(all(window).x) * span_length(all(window).y);
    }
    static __device__ int2 corner(Window window, int block) {
        constexpr int STRIP = 10;
        const Window tiles = all(window);
        const int per_strip = STRIP * span_length(tiles.y), strip = block / per_strip, within = block % per_strip;
        const int across = min(STRIP, span_length(tiles.x) - strip * STRIP);
        return {(tiles.x.first + strip * STRIP + within % across) * TILE_X, (tiles.y.first + within / across) * TILE_Y};
    }
    // A tile with no pixel to compute would read beyond the margins.
    static __device__ bool has_work(const Chunk &chunk, int2 corner) {
        const Window &window = chunk.job.window;
        return touches_circle(&chunk.circle, {{max(corner.x, window.x.first), min(corner.x + TILE_X, window.x.end)},
                                              {max(corner.y, window.y.first), min(corner.y + TILE_Y, window.y.end)}});
    }
    // dx, dy, the corner's position within the tile's bins, and (as an int) the first of those.
    static __device__ float4 ray(const Ray &ray, int2 corner) {
        const double position = ray.origin + corner.x * ray.dx + corner.y * ray.dy;
        const double first =
            floor(position + fmin(0.0, (TILE_X - 1) * ray.dx) + fmin(0.0, (TILE_Y - 1) * ray.dy) - 0.01);
        return {(float)ray.dx, (float)ray.dy, (float)(position - first), __int_as_float((int)first)};
    }
};

__device__ inline bool in_window(const Window &window, int x, int y) {
    return x >= window.x.first && x < window.x.end && y >= window.y.first && y < window.y.end;
}

// `slice` counts from the chunk's first.
__device__ inline float *pixel_address(const Chunk &chunk, int slice, int x, int y) {
    const ReconstructJob &job = chunk.job;
    return line_of(&job.out, job.slices.first + slice, y - job.window.y.first) + (x - job.window.x.first);
}

__device__ inline void store_sum(const Chunk &chunk, float *pixel, bool inside, float value) {
    *pixel = !inside ? 0 : chunk.slots.first ? *pixel + value : value;
}

// Adding this, rounding down, leaves the floor of a small positive number in the low bits.
constexpr float FLOOR_MAGIC = 8388608.f;

[[nodiscard]] bool find_peaks(CudaDevice *device, const ReconstructJob *job, Error *error);
[[nodiscard]] bool filter_chunk(CudaDevice *device, const Chunk &chunk, Error *error);
[[nodiscard]] bool backproject_tensor(CudaDevice *device, const Chunk &chunk, Error *error);
[[nodiscard]] bool backproject_single(CudaDevice *device, const Chunk &chunk, Error *error);
