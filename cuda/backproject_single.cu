// Backprojection in float32. A thread sums 2 x 2 pixels of 16 slices: its pixels read at most 4 bins of a view, so
// each value loaded from shared memory serves four sums.
#include "backproject.cuh"

namespace {

constexpr int TILE = 32, THREADS = 256, STEP_VIEWS = THREADS / 32, QUADS = SINGLE_LANES / 4;
using Tile = Tiles<TILE, TILE>;

// A tile reads 30 sqrt(2) pixels of a view, and 1.01 + 4 bins more. The padding puts a bin's quads in different banks.
constexpr int PLAIN_BINS = 48, CELL_BINS = 64;
template <int TILE_BINS> using ViewBins = float4[QUADS][TILE_BINS + 2];

template <BinWeights WEIGHTS, int TILE_BINS>
__device__ __forceinline__ void add_view(float4 (&sums)[4][QUADS], float4 ray, int2 pixel,
                                         const ViewBins<TILE_BINS> &bins) {
    const float corner = fmaf((float)pixel.y, ray.y, fmaf((float)pixel.x, ray.x, ray.z));
    const float first_bin = __fadd_rd(corner + fminf(ray.x, 0) + fminf(ray.y, 0), FLOOR_MAGIC);
    const float first = corner - (first_bin - FLOOR_MAGIC);
    float positions[4] = {first, first + ray.x, first + ray.y, first + ray.x + ray.y};
    if (WEIGHTS == WEIGHTS_NEAREST)
        for (float &position : positions) position = floorf(position + 0.5f);
    const float narrowing = WEIGHTS == WEIGHTS_JOSEPH ? 1 / fmaxf(fabsf(ray.x), fabsf(ray.y)) : 1;
#pragma unroll
    for (int bin = 0; bin < 4; bin++) {
        float weights[4];
#pragma unroll
        for (int i = 0; i < 4; i++) weights[i] = __saturatef(1 - fabsf(positions[i] - (float)bin) * narrowing);
#pragma unroll
        for (int quad = 0; quad < QUADS; quad++) {
            const float4 value = bins[quad][(__float_as_int(first_bin) & 0xff) + bin];
#pragma unroll
            for (int i = 0; i < 4; i++) {
                float4 &sum = sums[i][quad];
                sum = {fmaf(weights[i], value.x, sum.x), fmaf(weights[i], value.y, sum.y),
                       fmaf(weights[i], value.z, sum.z), fmaf(weights[i], value.w, sum.w)};
            }
        }
    }
}

template <BinWeights WEIGHTS, int TILE_BINS = PLAIN_BINS>
__global__ void __launch_bounds__(THREADS, 2) backproject(const __grid_constant__ BackprojectJob job) {
    __shared__ ViewBins<TILE_BINS> bins[STEP_VIEWS];
    __shared__ float4 rays[THREADS];
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32, group = blockIdx.y, views = span_length(job.slots);
    const int2 corner = Tile::corner(job.area, blockIdx.x);
    // Eight lanes load together; as 4 x 2 threads they stay within 8 bins, and so clear of bank conflicts.
    const int2 pixel = {2 * (warp % 4 * 4 + lane % 4), 2 * (warp / 4 * 8 + lane / 4)};
    float4 sums[4][QUADS] = {};
    for (int first = Tile::has_work(job, corner) ? 0 : views; first < views; first += STEP_VIEWS) {
        __syncthreads();
        if (first % THREADS == 0) {
            if (first + (int)threadIdx.x < views)
                rays[threadIdx.x] = Tile::ray<TILE_BINS == CELL_BINS>(job, first + threadIdx.x, corner);
            __syncthreads();
        }
        const int64_t first_bin =
            ((int64_t)group * views + first + warp) * job.in.stride + __float_as_int(rays[first % THREADS + warp].w);
        const float4 *from = static_cast<const float4 *>(job.in.values) + first_bin * QUADS;
#pragma unroll
        for (int i = 0; i < TILE_BINS * QUADS; i += 32)
            bins[warp][lane % QUADS][(i + lane) / QUADS] = __ldg(from + i + lane);
        __syncthreads();
#pragma unroll 2
        for (int view = 0; view < STEP_VIEWS; view++)
            add_view<WEIGHTS, TILE_BINS>(sums, rays[first % THREADS + view], pixel, bins[view]);
    }
#pragma unroll
    for (int i = 0; i < 4; i++) {
        const int x = corner.x + pixel.x + i % 2, y = corner.y + pixel.y + i / 2;
        if (!in_area(job.area, x, y)) continue;
        const bool inside = in_circle(&job.circle, x, y);
#pragma unroll
        for (int within = 0; within < SINGLE_LANES; within++) {
            const int slice = group * SINGLE_LANES + within;
            const float4 quad = sums[i][within / 4];
            const float sum = within % 4 == 0 ? quad.x : within % 4 == 1 ? quad.y : within % 4 == 2 ? quad.z : quad.w;
            if (slice < span_length(job.slices))
                store_sum(job, pixel_address(job, slice, x, y), inside, sum * job.in.scale);
        }
    }
}

} // namespace

bool cuda_backproject(Device *base, const BackprojectJob *job, Error *error) {
    CudaDevice *device = cuda_of(base);
    if (job->in.half) return backproject_tensor(device, *job, error);
    const dim3 grid(Tile::count(job->area), divide_up(span_length(job->slices), SINGLE_LANES));
    constexpr decltype(&backproject<WEIGHTS_LINEAR>) kernels[] = {
        backproject<WEIGHTS_LINEAR>, backproject<WEIGHTS_NEAREST>, backproject<WEIGHTS_JOSEPH>};
    const auto kernel = job->cells.side ? backproject<WEIGHTS_LINEAR, CELL_BINS> : kernels[job->weights];
    kernel<<<grid, THREADS, 0, device->stream()>>>(*job);
    KERNEL_TRY("backproject_single");
    return true;
}
