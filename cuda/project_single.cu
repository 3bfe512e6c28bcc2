// Forward projection in float32. Four threads follow one ray, each through four of 16 slices.
#include "project_tensor.cuh"

namespace {

constexpr int THREADS = 256, QUADS = WALK_LANES / 4, BLOCK_COLUMNS = 16, BLOCK_VIEWS = THREADS / QUADS / BLOCK_COLUMNS;

__device__ float4 *packed_pixels(const ProjectJob &job) {
    return static_cast<float4 *>(job.projector.pixels);
}

// Slices past the job's last repeat it.
__global__ void __launch_bounds__(THREADS) pack_slices(const __grid_constant__ ProjectJob job, int first_slice) {
    const int x = (blockIdx.y * THREADS + threadIdx.x) / QUADS, quad = threadIdx.x % QUADS, y = blockIdx.x;
    if (x >= job.size) return;
    float values[4];
    for (int i = 0; i < 4; i++) values[i] = line_of(&job.in, min(first_slice + 4 * quad + i, job.slices.end - 1), y)[x];
    packed_pixels(job)[((int64_t)(y + 1) * (job.size + 2) + x + 1) * QUADS + quad] = {values[0], values[1], values[2],
                                                                                      values[3]};
}

__global__ void __launch_bounds__(THREADS) project(const __grid_constant__ ProjectJob job, int first_slice) {
    const int quad = threadIdx.x % QUADS, ray = threadIdx.x / QUADS;
    const int view = blockIdx.x * BLOCK_VIEWS + ray / BLOCK_COLUMNS,
              column = blockIdx.y * BLOCK_COLUMNS + ray % BLOCK_COLUMNS;
    if (view >= job.views || column >= job.columns) return;
    const RayWalk walk = ray_walk(&job, view, column);
    float sums[4] = {};
#pragma unroll 4
    for (int line = walk.lines.first; line < walk.lines.end; line++) {
        int64_t pixel;
        float fraction;
        if (!ray_crossing(&walk, job.size, line, &pixel, &fraction)) continue;
        const float4 *first = packed_pixels(job) + pixel * QUADS + quad;
        const float4 a = __ldg(first), b = __ldg(first + walk.pixel_stride * QUADS);
        sums[0] += fmaf(fraction, b.x - a.x, a.x), sums[1] += fmaf(fraction, b.y - a.y, a.y);
        sums[2] += fmaf(fraction, b.z - a.z, a.z), sums[3] += fmaf(fraction, b.w - a.w, a.w);
    }
    const float length = (float)(1 / ray_spacing(&job.projector.rays[view]));
#pragma unroll
    for (int i = 0; i < 4; i++)
        if (first_slice + 4 * quad + i < job.slices.end)
            line_of(&job.out, first_slice + 4 * quad + i, view)[column] = length * sums[i];
}

} // namespace

Projector cuda_reserve_projector(const ProjectorTable *table, Arena *arena) {
    if (table->allows_half && cuda_of(arena->device)->capability >= 80) return reserve_project_tensor(table, arena);
    Projector projector = {};
    projector.rays = static_cast<Ray *>(arena_copy(arena, table->rays, table->views * sizeof(Ray)));
    projector.pixels = arena_zeros(arena, bordered_pixels(table->size) * WALK_LANES * sizeof(float));
    return projector;
}

bool cuda_project(Device *base, const ProjectJob *job, Error *error) {
    CudaDevice *device = cuda_of(base);
    if (job->projector.half) return project_tensor(device, *job, error);
    const dim3 lines(job->size, divide_up(job->size * QUADS, THREADS));
    const dim3 rays(divide_up(job->views, BLOCK_VIEWS), divide_up(job->columns, BLOCK_COLUMNS));
    for (int first = job->slices.first; first < job->slices.end; first += WALK_LANES) {
        pack_slices<<<lines, THREADS, 0, device->stream()>>>(*job, first);
        KERNEL_TRY("pack_slices");
        project<<<rays, THREADS, 0, device->stream()>>>(*job, first);
        KERNEL_TRY("project_single");
    }
    return true;
}
