// Backprojection as a matrix product on tensor cores (sm_80 and later).
//
// In a parallel beam all slices have the same interpolation weights. The 16 pixels of a 4 x 4 patch read at most 8 bins
// of a view, so for two views
//     sums[16 pixels][slices] += weights[16 pixels][2 x 8 bins] * filtered[2 x 8 bins][slices]
// is one m16n8k16 product per 8 slices. The weights are made in registers. The limit is the rate at which shared memory
// delivers the bins, so patches that can use the same 8 bins load them once.
#include "backproject.cuh"

#include <cuda_fp16.h>

namespace {

constexpr int WARPS_X = 4, WARPS_Y = 3, WARPS = WARPS_X * WARPS_Y; // of 8 x 8 pixels each
constexpr int TILE_X = 8 * WARPS_X, TILE_Y = 8 * WARPS_Y;
// The patches' corners span hypot(28, 20) pixels and start up to 1.01 bins in; each reads 8 bins.
template <bool CELLS> constexpr int TILE_BINS = (int)(34.41 / (CELLS ? CELL_BIN_PIXELS : 1) + 1.01) + 8;
constexpr int RAYS_AT_ONCE = 64, STATIC_BYTES = 2 * RAYS_AT_ONCE * sizeof(float4) + 64;
using Tile = Tiles<TILE_X, TILE_Y>;

// What is the same for all threads of a warp, worked out by one of them. Other instructions cannot overlap the
// tensor cores' for long, so every one that the inner loop saves is time saved.
struct __align__(16) ViewPair {
    float positions[2][4]; // of each patch's corner, from the first of its group's 8 bins
    float2 steps[2];       // dx, dy
    uint32_t bins[2][4];   // the address of each group's first bin; with under four groups, last the weights' slope
};

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800

__device__ __forceinline__ uint32_t shared_address(const void *pointer) {
    return (uint32_t)__cvta_generic_to_shared(pointer);
}

// The copies stay within a block, which PTX can say from CUDA 12.8 on. For sm_120, the older spelling compiles to a
// call into the driver.
#if CUDART_VERSION >= 12080
#define BULK_TARGET "shared::cta"
#else
#define BULK_TARGET "shared::cluster"
#endif

// Two buffers of views in shared memory: one is loaded while the other is read. Bulk copies came with CUDA 12.
#if (!defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900) && CUDART_VERSION >= 12000
struct Loader {
    uint32_t barriers;

    __device__ Loader(uint64_t *storage, int views) : barriers(shared_address(storage)) {
        if (threadIdx.x < 2)
            asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barriers + 8 * threadIdx.x), "r"(views));
        asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    }
    __device__ void load(int step, uint32_t to, const char *from, int bytes) const {
        if (threadIdx.x % 32) return;
        const uint32_t barrier = barriers + 8 * (step & 1);
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes) : "memory");
        asm volatile("cp.async.bulk." BULK_TARGET
                     ".global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(to),
                     "l"(from), "r"(bytes), "r"(barrier)
                     : "memory");
    }
    __device__ void wait(int step) const {
        for (uint32_t arrived = 0; !arrived;)
            asm volatile("{.reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p;}"
                         : "=r"(arrived)
                         : "r"(barriers + 8 * (step & 1)), "r"(step >> 1 & 1)
                         : "memory");
    }
};
#else
struct Loader {
    __device__ Loader(uint64_t *, int) {}
    __device__ void load(int, uint32_t to, const char *from, int bytes) const {
        for (int at = threadIdx.x % 32 * 16; at < bytes; at += 32 * 16)
            asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to + at), "l"(from + at) : "memory");
    }
    __device__ void wait(int) const {
        asm volatile("cp.async.wait_all;" ::: "memory");
    }
};
#endif

// Patch 2 y + x lies at (4 x, 4 y) in its warp. Those that share bins form a group; -1 is no second patch.
__device__ constexpr int group_count(PatchSharing sharing) {
    return sharing <= SHARE_DOWN ? 2 : sharing == SHARE_NONE ? 4 : 3;
}

__device__ constexpr int group_patch(PatchSharing sharing, int group, int member) {
    constexpr int patches[5][4][2] = {{{0, 1}, {2, 3}},
                                      {{0, 2}, {1, 3}},
                                      {{1, 2}, {0, -1}, {3, -1}},
                                      {{0, 3}, {1, -1}, {2, -1}},
                                      {{0, -1}, {1, -1}, {2, -1}, {3, -1}}};
    return patches[sharing][group][member];
}

template <PatchSharing SHARING, BinWeights WEIGHTS>
__device__ __forceinline__ void plan_view(ViewPair *pair, int v, float4 ray, uint32_t bins, int bin_bytes) {
    const int warp = threadIdx.x / 32;
    const float corner = fmaf((float)(warp / WARPS_X * 8), ray.y, fmaf((float)(warp % WARPS_X * 8), ray.x, ray.z));
    const float to_lowest = 3 * (fminf(ray.x, 0) + fminf(ray.y, 0));
    float positions[4] = {corner, fmaf(4, ray.x, corner), fmaf(4, ray.y, corner), fmaf(4, ray.x + ray.y, corner)};
    const __half2 slope = __float2half2_rn(WEIGHTS == WEIGHTS_JOSEPH ? -1 / fmaxf(fabsf(ray.x), fabsf(ray.y)) : 0);
    uint32_t addresses[4] = {0, 0, 0, *reinterpret_cast<const uint32_t *>(&slope)};
#pragma unroll
    for (int group = 0; group < group_count(SHARING); group++) {
        const int first = group_patch(SHARING, group, 0), last = max(first, group_patch(SHARING, group, 1));
        const float first_bin = __fadd_rd(fminf(positions[first], positions[last]) + to_lowest, FLOOR_MAGIC);
        addresses[group] = bins + (__float_as_uint(first_bin) & 0xff) * bin_bytes;
        positions[first] -= first_bin - FLOOR_MAGIC;
        if (last != first) positions[last] -= first_bin - FLOOR_MAGIC;
    }
    *reinterpret_cast<float4 *>(pair->positions[v]) = {positions[0], positions[1], positions[2], positions[3]};
    *reinterpret_cast<uint4 *>(pair->bins[v]) = {addresses[0], addresses[1], addresses[2], addresses[3]};
    pair->steps[v] = {ray.x, ray.y};
}

// The weights 1 + slope |distance| of two successive bins, for a pixel this far past the first.
template <BinWeights WEIGHTS>
__device__ __forceinline__ uint32_t bin_weights(float position, float own_bin, __half2 slope) {
    const float distance = WEIGHTS == WEIGHTS_NEAREST ? floorf(position + 0.5f) - own_bin : position;
    const __half2 distances = __habs2(__floats2half2_rn(distance, distance - 1));
    const __half2 weights = __hfma2_sat(distances, slope, __float2half2_rn(1));
    return *reinterpret_cast<const uint32_t *>(&weights);
}

// What a thread is in mma.sync's layout: it holds the weights of pixels (x, y) and (x, y + 2) for two bins of each
// view, and gives ldmatrix the address of one bin of one view.
struct Role {
    float x, y, own_bin;
    int view;
    uint32_t bin_offset;
};

template <PatchSharing SHARING, int LANES, BinWeights WEIGHTS>
__device__ __forceinline__ void add_two_views(float (&sums)[4][LANES / 8][4], const Role &role, const ViewPair *pair) {
    const float4 steps = *reinterpret_cast<const float4 *>(pair->steps);
    const uint4 own_bins = *reinterpret_cast<const uint4 *>(pair->bins[role.view]);
    const uint32_t bins[4] = {own_bins.x, own_bins.y, own_bins.z, own_bins.w};
    // The nearest bin must be chosen before the thread's own is taken off, or threads could choose differently.
    const float start = WEIGHTS == WEIGHTS_NEAREST ? 0 : -role.own_bin;
    __half2 slopes[2] = {__float2half2_rn(-1), __float2half2_rn(-1)};
    if (WEIGHTS == WEIGHTS_JOSEPH)
        for (int v = 0; v < 2; v++) slopes[v] = *reinterpret_cast<const __half2 *>(&pair->bins[v][3]);
    float pixels[4]; // in the order of the operand's registers
    pixels[0] = fmaf(role.y, steps.y, fmaf(role.x, steps.x, start)), pixels[1] = fmaf(2, steps.y, pixels[0]);
    pixels[2] = fmaf(role.y, steps.w, fmaf(role.x, steps.z, start)), pixels[3] = fmaf(2, steps.w, pixels[2]);
#pragma unroll
    for (int group = 0; group < group_count(SHARING); group++) {
        const int patches[2] = {group_patch(SHARING, group, 0), group_patch(SHARING, group, 1)};
        const int members = patches[1] < 0 ? 1 : 2;
        uint32_t weights[2][4];
#pragma unroll
        for (int i = 0; i < 4 * members; i++)
            weights[i / 4][i % 4] = bin_weights<WEIGHTS>(pair->positions[i % 4 / 2][patches[i / 4]] + pixels[i % 4],
                                                         role.own_bin, slopes[i % 4 / 2]);
#pragma unroll
        for (int octet = 0; octet < LANES / 8; octet += 2) {
            uint32_t b[4];
            asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                         : "=r"(b[0]), "=r"(b[1]), "=r"(b[2]), "=r"(b[3])
                         : "r"(bins[group] + role.bin_offset + octet * 16));
#pragma unroll
            for (int i = 0; i < 2 * members; i++) {
                float *c = sums[patches[i / 2]][octet + i % 2];
                const uint32_t *a = weights[i / 2];
                asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
                    "{%0,%1,%2,%3};"
                    : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
                    : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[i % 2 * 2]), "r"(b[i % 2 * 2 + 1]));
            }
        }
    }
}

// Registers are so scarce that the code for cells would slow the inner loop of a job without them.
template <int LANES, BinWeights WEIGHTS, bool CELLS> struct TileSum {
    static constexpr int BIN_BYTES = half_bin_bytes(LANES), VIEW_BYTES = TILE_BINS<CELLS> * BIN_BYTES;
    const BackprojectJob &job;
    const int step_views;
    const int2 corner;
    float4 *const rays;
    ViewPair *const pairs; // the warp's own
    const uint32_t buffers;
    const Loader loader;
    float sums[4][LANES / 8][4];

    // Views count from the start of the chunk.
    __device__ void plan_rays(int first_view) const {
        const int view = first_view + threadIdx.x;
        if (threadIdx.x < RAYS_AT_ONCE && view < span_length(job.slots))
            rays[view % (2 * RAYS_AT_ONCE)] = Tile::ray<CELLS>(job, view, corner);
    }

    __device__ uint32_t buffer_address(int step, int view) const {
        return buffers + ((step & 1) * step_views + view) * VIEW_BYTES;
    }

    __device__ void load(int step) const {
        for (int i = threadIdx.x / 32; i < step_views; i += WARPS) {
            const int view = step * step_views + i;
            if (view >= span_length(job.slots)) return;
            const float4 ray = rays[view % (2 * RAYS_AT_ONCE)];
            const float last_patch = ray.z + fmaxf(ray.x * (TILE_X - 4), 0) + fmaxf(ray.y * (TILE_Y - 4), 0) +
                                     3 * (fminf(ray.x, 0) + fminf(ray.y, 0));
            const char *from = static_cast<const char *>(job.in.values) +
                               ((int64_t)view * job.in.stride + __float_as_int(ray.w)) * BIN_BYTES;
            loader.load(step, buffer_address(step, i), from, ((int)(last_patch + 0.01f) + 8) * BIN_BYTES);
        }
    }

    template <PatchSharing SHARING> __device__ __forceinline__ void add_kind(int &step) {
        const int lane = threadIdx.x % 32;
        Role role = {(float)(lane / 4 % 4), (float)(lane / 16), (float)(lane % 4 * 2), lane / 8 % 2,
                     (uint32_t)(lane / 16 * 16 + lane % 8 * BIN_BYTES)};
        // Opaque, so that the compiler keeps these in registers instead of deriving them in the loop.
        asm volatile("" : "+f"(role.x), "+f"(role.y), "+f"(role.own_bin), "+r"(role.bin_offset));
        for (; step * step_views < min(job.in.kind_ends[SHARING], job.slots.end) - job.slots.first; step++) {
            const int first_view = step * step_views;
            __syncwarp();
            if (lane < step_views)
                plan_view<SHARING, WEIGHTS>(pairs + lane / 2, lane % 2, rays[(first_view + lane) % (2 * RAYS_AT_ONCE)],
                                            buffer_address(step, lane), BIN_BYTES);
            loader.wait(step);
            __syncthreads();
            load(step + 1);
            if (first_view % RAYS_AT_ONCE == 0) plan_rays(first_view + RAYS_AT_ONCE);
            const ViewPair *pair = pairs, *end = pairs + step_views / 2;
#pragma unroll 1
            do add_two_views<SHARING, LANES, WEIGHTS>(sums, role, pair);
            while (++pair < end);
        }
    }

    __device__ __forceinline__ void add_all() {
        plan_rays(0);
        __syncthreads();
        load(0);
        int step = 0;
        add_kind<SHARE_ACROSS>(step);
        add_kind<SHARE_DOWN>(step);
        add_kind<SHARE_RISING>(step);
        add_kind<SHARE_FALLING>(step);
        if (CELLS) add_kind<SHARE_NONE>(step);
    }

    __device__ __forceinline__ void store() const {
        const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
        const int x0 = corner.x + warp % WARPS_X * 8 + lane / 4 % 4, y0 = corner.y + warp / WARPS_X * 8 + lane / 16;
        const Rectangle &area = job.area;
        unsigned wanted = 0, inside = 0; // a bit for each of the thread's pixels, at (4 (i & 1), i & 6)
#pragma unroll
        for (int i = 0; i < 8; i++) {
            wanted |= in_area(area, x0 + 4 * (i & 1), y0 + (i & 6)) << i;
            inside |= in_circle(&job.circle, x0 + 4 * (i & 1), y0 + (i & 6)) << i;
        }
#pragma unroll
        for (int own = 0; own < LANES / 4; own++) {
            const int slice = own / 2 * 8 + lane % 4 * 2 + own % 2;
            if (slice >= span_length(job.slices)) break;
            const float unscale = half_scale(job.in.peaks[slice], job.in.gain, -1);
            float *first = pixel_address(job, slice, x0, y0);
#pragma unroll
            for (int i = 0; i < 8; i++) {
                const float sum = sums[(i & 1) + i / 4 * 2][own / 2][(i & 2) + own % 2];
                if (wanted >> i & 1)
                    store_sum(job, first + (i & 6) * job.out.line_stride + 4 * (i & 1), inside >> i & 1,
                              sum * unscale * job.in.scale);
            }
        }
    }
};

#endif

template <int LANES, BinWeights WEIGHTS, bool CELLS>
__global__ void __launch_bounds__(32 * WARPS, LANES == 16 ? 2 : 1)
    backproject(const __grid_constant__ BackprojectJob job, int step_views) {
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
    extern __shared__ __align__(16) char memory[];
    __shared__ float4 rays[2 * RAYS_AT_ONCE];
    __shared__ uint64_t barriers[2];
    const int2 corner = Tile::corner(job.area, blockIdx.x);
    ViewPair *pairs = reinterpret_cast<ViewPair *>(memory);
    const uint32_t buffers = shared_address(pairs + WARPS * step_views / 2);
    TileSum<LANES, WEIGHTS, CELLS> tile = {
        job, step_views, corner, rays, pairs + threadIdx.x / 32 * step_views / 2, buffers, Loader(barriers, step_views),
        {}};
    if (Tile::has_work(job, corner)) tile.add_all();
    tile.store();
#else
    __trap(); // built for sm_75 alone, and run on a later card
#endif
}

template <int LANES, BinWeights WEIGHTS, bool CELLS = false>
bool launch(CudaDevice *device, const BackprojectJob &job, Error *error) {
    // Cards with less shared memory take shorter steps. The sums are the same.
    constexpr int BYTES_PER_VIEW = 2 * TILE_BINS<CELLS> * half_bin_bytes(LANES) + WARPS * sizeof(ViewPair) / 2;
    int step_views = SLOT_MULTIPLE;
    while (step_views * BYTES_PER_VIEW + STATIC_BYTES > device->shared_bytes) step_views /= 2;
    const auto kernel = backproject<LANES, WEIGHTS, CELLS>;
    CUDA_TRY(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, step_views * BYTES_PER_VIEW));
    kernel<<<Tile::count(job.area), 32 * WARPS, step_views * BYTES_PER_VIEW, device->stream()>>>(job, step_views);
    KERNEL_TRY("backproject_tensor");
    return true;
}

} // namespace

bool backproject_tensor(CudaDevice *device, const BackprojectJob &job, Error *error) {
    constexpr decltype(&launch<16, WEIGHTS_LINEAR>) launches[2][3] = {
        {launch<16, WEIGHTS_LINEAR>, launch<16, WEIGHTS_NEAREST>, launch<16, WEIGHTS_JOSEPH>},
        {launch<64, WEIGHTS_LINEAR>, launch<64, WEIGHTS_NEAREST>, launch<64, WEIGHTS_JOSEPH>}};
    const bool wide = half_lanes(span_length(job.slices)) == 64;
    if (job.cells.side)
        return (wide ? launch<64, WEIGHTS_LINEAR, true> : launch<16, WEIGHTS_LINEAR, true>)(device, job, error);
    return launches[wide][job.weights](device, job, error);
}
