// Backprojection in a divergent beam. A thread sums a column of voxels.
//
// With 16-bit views, a block first copies the window of a view that its voxels read into shared memory, as texels. A
// texel holds two neighbouring bins and their steps to the next row, so one load and two half2 multiply-adds make a
// bilinear term. The limits are the rates of instructions and of those loads. Where the window is too large, and for a
// few slices, threads make the same texels straight from global memory.
#include "backproject.cuh"

#include <cuda_fp16.h>

namespace {

constexpr int TILE = 16, THREADS = TILE * TILE, DEPTH = 32, THIN_DEPTH = 4;
using Tile = Tiles<TILE, TILE>;

// A thread copies two bins of four rows. A pitch of 6 modulo 16 puts the texels that 4 x 4 pixels read in different
// banks.
constexpr int WINDOW_BINS = 32, WINDOW_ROWS = 64, PITCH = 38, COPIED_ROWS = 4;

// Rows are counted in fixed point, so that a voxel falls on the same place whichever slice its column starts with. The
// upper half of the word then has the row within the window, and ten bits of fraction where a 16-bit float has them.
constexpr int FRACTION_BITS = 26, COARSE_BITS = 14;

// How a column of voxels falls in a view.
struct Shadow {
    float bin, weight;
    float row, step; // the slice h rows from center_row falls on row + h step, counted from there
};

__device__ __forceinline__ Shadow shadow_of(const DivergentJob &job, const ViewDirection &view, float2 pixel) {
    const float s = fmaf(pixel.x, view.cosine, pixel.y * view.sine),
                d = fmaf(pixel.y, view.cosine, -pixel.x * view.sine);
    float m;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(m) : "f"(fmaf(d, job.inverse_source, 1)));
    const float step = m * job.lean_cosine;
    return {fmaf(m, s, view.center), m * m,
            fmaf(-step, job.center_fraction, fmaf(d, job.lean_sine, job.center_fraction)), step};
}

// From the axis, with y up.
__device__ __forceinline__ float2 from_axis(const DivergentJob &job, int x, int y) {
    return {0.5f * (float)(2 * x - job.circle.twice_x), 0.5f * (float)(job.circle.twice_y - 2 * y)};
}

// Of the nearest row that is held. The origin has been moved so that this needs no division.
__device__ __forceinline__ int slot_of(const DivergentJob &job, int row) {
    const int slot = clamp_int(row, job.rows.first, job.rows.end - 1) - job.in.origin;
    return slot < job.in.capacity ? slot : slot - job.in.capacity;
}

template <class Value> __device__ __forceinline__ const Value *row_start(const DivergentJob &job, int row) {
    return static_cast<const Value *>(job.in.base) + slot_of(job, row) * job.in.plane_stride;
}

struct __align__(8) Texel {
    __half2 base, step; // the value at fraction f of a row is base + (1 + f) step
};

__device__ __forceinline__ Texel texel_of(__half2 upper, __half2 lower) {
    const __half2 step = __hsub2(lower, upper);
    return {__hsub2(upper, step), step};
}

constexpr uint32_t PITCH_BYTES = PITCH * sizeof(Texel);

// A Shadow for 16-bit views.
struct Walk {
    int bin, row, step; // the last two have COARSE_BITS and FRACTION_BITS bits of fraction
    __half2 weights;

    __device__ __forceinline__ explicit Walk(const Shadow &shadow) {
        const float below = __fadd_rd(shadow.bin, FLOOR_MAGIC);
        const float right = shadow.weight * (shadow.bin - (below - FLOOR_MAGIC));
        bin = __float_as_int(below) - __float_as_int(FLOOR_MAGIC);
        row = __float2int_rn(fmaf(shadow.row, 1 << COARSE_BITS, 1 << (COARSE_BITS - 11))); // rounds the ten bits
        step = __float2int_rn(shadow.step * (1 << FRACTION_BITS));
        weights = __floats2half2_rn(shadow.weight - right, right);
    }
    __device__ __forceinline__ int64_t position(int height) const {
        return (int64_t)row * (1 << (FRACTION_BITS - COARSE_BITS)) + (int64_t)step * height;
    }
    __device__ __forceinline__ __half2 add(Texel texel, uint32_t position, __half2 sum) const {
        uint32_t bits; // (position & 0x03ff0000) | 0x3c000000
        asm("lop3.b32 %0, %1, 0x03ff0000, 0x3c000000, 0xea;" : "=r"(bits) : "r"(position));
        const __half2 one_plus_fraction = __high2half2(*reinterpret_cast<const __half2 *>(&bits));
        return __hfma2(__hfma2(one_plus_fraction, texel.step, texel.base), weights, sum);
    }
};

// A thread's voxels.
template <int COUNT> struct Voxels {
    const DivergentJob &job;
    int2 corner; // of the tile
    int x, y, first_slice, height;
    bool is_computed;
    float2 pixel;
    float sums[COUNT];

    // Each half of a warp has 4 x 4 pixels.
    __device__ __forceinline__ explicit Voxels(const DivergentJob &job) : job(job) {
        const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
        corner = Tile::corner(job.area, blockIdx.y + gridDim.y * blockIdx.z);
        x = corner.x + warp % 2 * 8 + lane / 16 * 4 + lane % 4;
        y = corner.y + warp / 2 * 4 + lane / 4 % 4;
        first_slice = job.slices.first + blockIdx.x * COUNT;
        height = job.first_row + blockIdx.x * COUNT - job.center_row;
        is_computed = in_area(job.area, x, y) && in_circle(&job.circle, x, y);
        pixel = from_axis(job, x, y);
#pragma unroll
        for (int k = 0; k < COUNT; k++)
            sums[k] = job.accumulate && is_computed && first_slice + k < job.slices.end ? *address(k) : 0;
    }
    __device__ __forceinline__ float *address(int k) const {
        return line_of(&job.out, first_slice + k, y - job.area.y.first) + (x - job.area.x.first);
    }
    __device__ __forceinline__ void store() const {
#pragma unroll
        for (int k = 0; k < COUNT; k++)
            if (in_area(job.area, x, y) && first_slice + k < job.slices.end)
                *address(k) = is_computed ? job.scale * sums[k] : 0;
    }
    __device__ __forceinline__ void add_group(__half2 (&group)[COUNT]) {
#pragma unroll
        for (int k = 0; k < COUNT; k++) {
            sums[k] += __half2float(__hadd(__low2half(group[k]), __high2half(group[k])));
            group[k] = {};
        }
    }
    __device__ __forceinline__ void gather(int view, const Walk &walk, __half2 (&group)[COUNT]) const {
        const int64_t offset = (view - job.views.first) * job.in.line_stride + walk.bin;
        int64_t position = walk.position(height);
#pragma unroll
        for (int k = 0; k < COUNT; k++, position += walk.step) {
            const int row = job.center_row + (int)(position >> FRACTION_BITS);
            const __half *upper = row_start<__half>(job, row) + offset,
                         *lower = row_start<__half>(job, row + 1) + offset;
            const Texel texel = texel_of({__ldg(upper), __ldg(upper + 1)}, {__ldg(lower), __ldg(lower + 1)});
            group[k] = walk.add(texel, (uint32_t)position, group[k]);
        }
    }
};

// Where a block's window lies in a view.
struct __align__(16) Window {
    ViewDirection direction;
    short rows;       // 0 if it does not fit
    short plain_rows; // this many, from its corner on, lie one after the other in job.in
    int bin, row;     // its corner; the row counts from center_row
    int64_t offset;   // of the corner in job.in
};

// A shadow's place is a ratio of linear functions, so its extremes lie at the corners of the block's voxels.
__device__ Window place_window(const Voxels<DEPTH> &voxels, int view) {
    const DivergentJob &job = voxels.job;
    Window window = {job.directions[view], 0, 0, 0, 0, 0};
    float2 bins = {INFINITY, -INFINITY}, rows = bins;
    for (int i = 0; i < 4; i++) {
        const float2 pixel = from_axis(job, voxels.corner.x + i % 2 * (TILE - 1), voxels.corner.y + i / 2 * (TILE - 1));
        const Shadow shadow = shadow_of(job, window.direction, pixel);
        if (!(shadow.step > 0 && shadow.step < 2)) return window;
        bins = {fminf(bins.x, shadow.bin), fmaxf(bins.y, shadow.bin)};
        rows = {fminf(rows.x, fmaf((float)voxels.height, shadow.step, shadow.row)),
                fmaxf(rows.y, fmaf((float)(voxels.height + DEPTH - 1), shadow.step, shadow.row))};
    }
    constexpr float ROUNDING = 0.05f;
    window.bin = __float2int_rd(bins.x - ROUNDING) & ~1;
    window.row = __float2int_rd(rows.x - ROUNDING);
    const int count = __float2int_rd(rows.y + ROUNDING) + 1 - window.row, first = job.center_row + window.row;
    if (window.bin < 0 || window.bin + WINDOW_BINS + 2 > job.bins ||
        bins.y + ROUNDING >= (float)(window.bin + WINDOW_BINS) || count > WINDOW_ROWS)
        return window;
    window.rows = (short)count;
    if (first < job.rows.first || first >= job.rows.end) return window;
    // Beyond the row after the window's last, nothing that is fetched is used, so it need not be held.
    const int slot = slot_of(job, first),
              usable = first + count < job.rows.end ? WINDOW_ROWS + 1 : job.rows.end - first;
    window.plain_rows = (short)min(usable, job.in.capacity - slot);
    window.offset = slot * job.in.plane_stride + (view - job.views.first) * job.in.line_stride + window.bin;
    return window;
}

// A thread's part of a window, which is on its way from global memory while the view before it is summed.
struct WindowPart {
    int bin, row;
    const __half *start; // of the part of a window at offset 0
    uint2 bins[COPIED_ROWS + 1];

    __device__ __forceinline__ explicit WindowPart(const DivergentJob &job)
        : bin(threadIdx.x % (WINDOW_BINS / 2) * 2), row(threadIdx.x / (WINDOW_BINS / 2) * COPIED_ROWS),
          start(static_cast<const __half *>(job.in.base) + row * job.in.plane_stride + bin) {
        asm volatile("" : "+l"(start)); // keeps it in registers, instead of being derived for each view
    }
    __device__ __forceinline__ void fetch_row(int i, const __half *from) {
        bins[i] = {__ldg(reinterpret_cast<const uint32_t *>(from)),
                   __ldg(reinterpret_cast<const uint32_t *>(from) + 1)};
    }
    __device__ __forceinline__ void fetch(const DivergentJob &job, const Window &window, int view) {
        if (row >= window.rows) return;
        if (row + COPIED_ROWS < window.plain_rows) {
            const __half *from = start + window.offset;
#pragma unroll
            for (int i = 0; i <= COPIED_ROWS; i++, from += job.in.plane_stride) fetch_row(i, from);
        } else {
            const int64_t offset = (view - job.views.first) * job.in.line_stride + window.bin + bin;
#pragma unroll
            for (int i = 0; i <= COPIED_ROWS; i++)
                fetch_row(i, row_start<__half>(job, job.center_row + window.row + row + i) + offset);
        }
    }
    // Bins `first` and the next, of the four in a row.
    __device__ __forceinline__ __half2 pair(int i, int first) const {
        const uint32_t bits = first ? __byte_perm(bins[i].x, bins[i].y, 0x5432) : bins[i].x;
        return *reinterpret_cast<const __half2 *>(&bits);
    }
    __device__ __forceinline__ void store(const Window &window, Texel (*texels)[PITCH]) const {
        struct __align__(16) Two {
            Texel texels[2];
        };
        if (row >= window.rows) return;
#pragma unroll
        for (int i = 0; i < COPIED_ROWS; i++)
            *reinterpret_cast<Two *>(&texels[row + i][bin]) = {
                {texel_of(pair(i, 0), pair(i + 1, 0)), texel_of(pair(i, 1), pair(i + 1, 1))}};
    }
};

// By its address in shared memory, of which the compiler can then make one multiply-add.
__device__ __forceinline__ Texel load_texel(uint32_t address) {
    Texel texel;
    asm volatile("ld.shared.v2.b32 {%0, %1}, [%2];"
                 : "=r"(*reinterpret_cast<uint32_t *>(&texel.base)), "=r"(*reinterpret_cast<uint32_t *>(&texel.step))
                 : "r"(address)
                 : "memory");
    return texel;
}

__device__ __forceinline__ bool has_work(const DivergentJob &job, int2 corner) {
    return touches_circle(&job.circle, {{corner.x, corner.x + TILE}, {corner.y, corner.y + TILE}});
}

__global__ void __launch_bounds__(THREADS, 2) backproject_windows(const __grid_constant__ DivergentJob job) {
    __shared__ __align__(16) Texel texels[2][WINDOW_ROWS][PITCH];
    __shared__ Window windows[THREADS];
    Voxels<DEPTH> voxels(job);
    __half2 group[DEPTH] = {};
    WindowPart part(job);
    for (int first = job.views.first; first < job.views.end && has_work(job, voxels.corner); first += THREADS) {
        const int count = min(THREADS, job.views.end - first);
        __syncthreads();
        if (threadIdx.x < count) windows[threadIdx.x] = place_window(voxels, first + threadIdx.x);
        __syncthreads();
        part.fetch(job, windows[0], first);
#pragma unroll 1
        for (int i = 0; i < count; i++) {
            const Window window = windows[i];
            part.store(window, texels[i % 2]);
            if (i + 1 < count) part.fetch(job, windows[i + 1], first + i + 1);
            const Walk walk(shadow_of(job, window.direction, voxels.pixel));
            __syncthreads();
            if (window.rows > 0) {
                const auto column = (uint32_t)__cvta_generic_to_shared(&texels[i % 2][0][walk.bin - window.bin]);
                const uint32_t start = (uint32_t)walk.position(voxels.height) - ((uint32_t)window.row << FRACTION_BITS);
#pragma unroll
                for (int k = 0; k < DEPTH; k++) {
                    const uint32_t position = start + k * (uint32_t)walk.step;
                    group[k] =
                        walk.add(load_texel(column + (position >> FRACTION_BITS) * PITCH_BYTES), position, group[k]);
                }
            } else if (voxels.is_computed) {
                voxels.gather(first + i, walk, group);
            }
            if (i % VIEW_GROUP == VIEW_GROUP - 1 || i + 1 == count) voxels.add_group(group);
        }
    }
    voxels.store();
}

__global__ void __launch_bounds__(THREADS) backproject_thin(const __grid_constant__ DivergentJob job) {
    Voxels<THIN_DEPTH> voxels(job);
    __half2 group[THIN_DEPTH] = {};
    for (int view = job.views.first; voxels.is_computed && view < job.views.end; view++) {
        voxels.gather(view, Walk(shadow_of(job, job.directions[view], voxels.pixel)), group);
        if (view % VIEW_GROUP == VIEW_GROUP - 1 || view + 1 == job.views.end) voxels.add_group(group);
    }
    voxels.store();
}

__global__ void __launch_bounds__(THREADS) backproject_floats(const __grid_constant__ DivergentJob job) {
    Voxels<THIN_DEPTH> voxels(job);
    for (int view = job.views.first; voxels.is_computed && view < job.views.end; view++) {
        const Shadow shadow = shadow_of(job, job.directions[view], voxels.pixel);
        const float bin = floorf(shadow.bin), right = shadow.weight * (shadow.bin - bin), left = shadow.weight - right;
        const int64_t offset = (view - job.views.first) * job.in.line_stride + (int)bin;
        const auto on_row = [&](int row) {
            const float *pair = row_start<float>(job, job.center_row + row) + offset;
            return fmaf(left, __ldg(pair), right * __ldg(pair + 1));
        };
#pragma unroll
        for (int k = 0; k < THIN_DEPTH; k++) {
            const float position = fmaf((float)(voxels.height + k), shadow.step, shadow.row), row = floorf(position);
            const float upper = on_row((int)row);
            voxels.sums[k] += fmaf(position - row, on_row((int)row + 1) - upper, upper);
        }
    }
    voxels.store();
}

__global__ void __launch_bounds__(THREADS) to_halves(const __grid_constant__ HalvesJob job) {
    const int plane = job.extent.planes.first + blockIdx.y, line = blockIdx.x;
    const float2 *from = reinterpret_cast<const float2 *>(line_of(&job.in, plane, line));
    __half2 *to = reinterpret_cast<__half2 *>(static_cast<__half *>(job.out.base) + line_offset(&job.out, plane, line));
    const auto held = [&](float value) { return fminf(fmaxf(value, -job.limit), job.limit); };
    for (int pair = threadIdx.x; pair < job.extent.columns / 2; pair += THREADS) {
        const float2 values = from[pair];
        to[pair] = __floats2half2_rn(held(values.x), held(values.y));
    }
}

} // namespace

bool cuda_divergent(Device *base, const DivergentJob *shared, Error *error) {
    CudaDevice *device = cuda_of(base);
    DivergentJob job = *shared;
    job.in.origin += (job.rows.first - job.in.origin) / job.in.capacity * job.in.capacity; // for slot_of()
    const bool thin = !job.half || span_length(job.slices) <= THIN_DEPTH;
    const auto kernel = !job.half ? backproject_floats : thin ? backproject_thin : backproject_windows;
    const Rectangle tiles = Tile::all(job.area);
    const dim3 grid(divide_up(span_length(job.slices), thin ? THIN_DEPTH : DEPTH), span_length(tiles.x),
                    span_length(tiles.y));
    kernel<<<grid, THREADS, 0, device->stream()>>>(job);
    KERNEL_TRY("backproject_divergent");
    return true;
}

bool cuda_to_halves(Device *base, const HalvesJob *job, Error *error) {
    CudaDevice *device = cuda_of(base);
    to_halves<<<dim3(job->extent.lines, span_length(job->extent.planes)), THREADS, 0, device->stream()>>>(*job);
    KERNEL_TRY("to_halves");
    return true;
}
