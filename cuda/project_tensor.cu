// Forward projection as a matrix product on tensor cores (sm_80 and later).
//
// Rays cross lines: the slice's rows, or its columns. For one view, a segment of lines is cut into strips that are four
// pixels wide and lean as the rays do. A strip meets at most 8 of the view's columns, so for four of its lines
//     sums[16 slices][8 columns] += pixels[16 slices][4 x 4 pixels] * weights[4 x 4 pixels][8 columns]
// is one m16n8k16 product. A warp follows eight strips of one view through the segment, with the sums in registers. The
// warps of a block take views of nearly the same direction, and share the pixels, which stream through shared memory.
// Strips and segments add their sums as integers, so the result does not depend on their order.
#include "project_tensor.cuh"

#include "half_scale.cuh"

#include <algorithm>
#include <cuda_fp16.h>
#include <vector>

constexpr int WARPS = 12;

// A view's rays as they cross the lines: pixel a of line b falls on column origin + a along + b across.
struct LineRay {
    double origin, along, across;
    float slope; // pixels from one line to the next
    int view;
};

struct ViewGroup {
    int count;
    bool crosses_columns;
    LineRay rays[WARPS]; // by ascending slope
};

namespace {

constexpr int LANES = 64, PIXEL_BYTES = 2 * LANES, STRIPS = 8, BAND = 4 * STRIPS;
// The pixels of a line that a block holds: its band, and room for the views to drift apart.
constexpr int HELD_PIXELS = 64, LINE_BYTES = HELD_PIXELS * PIXEL_BYTES, BUFFERS = 3;
constexpr int PACK_THREADS = 256, WORDS = LANES / 2;

// A sum is below 2^15 sqrt(2) size, so this keeps it within an int.
__device__ float to_integer(const ProjectJob &job) {
    return 32768.f / (float)job.size;
}

// Turns 32 pixels of all slices, so that the slice runs fastest. The grid is (line, part of it).
__global__ void __launch_bounds__(PACK_THREADS) pack_slices(const __grid_constant__ ProjectJob job) {
    __shared__ __align__(4) __half turned[32][LANES + 2];
    const int lane = threadIdx.x % 32, first = blockIdx.y * 32, y = blockIdx.x;
#pragma unroll
    for (int round = 0; round < LANES * 32 / PACK_THREADS; round++) {
        const int slice = round * (PACK_THREADS / 32) + threadIdx.x / 32;
        const bool used = slice < span_length(job.slices) && first + lane < job.size;
        turned[lane][slice] = __float2half(used ? __ldg(line_of(&job.in, job.slices.first + slice, y) + first + lane) *
                                                      half_scale(job.projector.peaks[slice], 1, 1)
                                                : 0);
    }
    __syncthreads();
    unsigned *to = static_cast<unsigned *>(job.projector.pixels) + ((int64_t)y * job.size + first) * WORDS;
    for (int word = threadIdx.x; word < min(32, job.size - first) * WORDS; word += PACK_THREADS)
        to[word] = reinterpret_cast<const unsigned *>(turned[word / WORDS])[word % WORDS];
}

// Sums are [view][column][WORDS]. Word 8 i + j holds slice 16 i + j in its low half and 16 i + j + 8 in its high one.
// This turns them into sinograms, and clears them for the next job. The grid is (view, part of it).
__global__ void __launch_bounds__(PACK_THREADS) unpack_sums(const __grid_constant__ ProjectJob job) {
    __shared__ int turned[LANES][33];
    const int first = blockIdx.y * 32, view = blockIdx.x, columns = min(32, job.columns - first);
    unsigned long long *sums = job.projector.sums + ((int64_t)view * job.columns + first) * WORDS;
#pragma unroll 4
    for (int i = threadIdx.x; i < columns * WORDS; i += PACK_THREADS) {
        const long long both = (long long)sums[i];
        const int slice = i % WORDS / 8 * 16 + i % 8, low = (int)both;
        sums[i] = 0;
        turned[slice][i / WORDS] = low;
        turned[slice + 8][i / WORDS] = (int)((both - low) >> 32);
    }
    __syncthreads();
    const int lane = threadIdx.x % 32;
    for (int slice = threadIdx.x / 32; slice < span_length(job.slices) && lane < columns; slice += PACK_THREADS / 32)
        line_of(&job.out, job.slices.first + slice, view)[first + lane] =
            (float)turned[slice][lane] / to_integer(job) * half_scale(job.projector.peaks[slice], 1, -1);
}

// A strip leans by at most a pixel a line, so bands this far beside the slice still reach into it.
__host__ __device__ int overhang(const Projector &projector) {
    return round_up(projector.segment_lines / 2 + 1, BAND);
}

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800

// What one block works on: a band of strips, through one segment, for one group of views.
struct Band {
    const ProjectJob &job;
    bool crosses_columns;
    int first_pixel, middle_line; // on that line, every view's first strip starts at that pixel
    float least_slope, most_slope;

    // How far a view's strips have moved on this line.
    __device__ float drift(float slope, int line) const {
        return slope * (float)(line - middle_line);
    }

    // The pixels that any view needs, counted from first_pixel.
    __device__ Span held(int line) const {
        const int a = __float2int_rd(drift(least_slope, line)), b = __float2int_rd(drift(most_slope, line));
        return {min(a, b), max(a, b) + BAND};
    }

    __device__ bool has_work(Span lines) const {
        const Span top = held(lines.first), bottom = held(lines.end - 1);
        const Span pixels = {max(first_pixel + min(top.first, bottom.first), 0),
                             min(first_pixel + max(top.end, bottom.end), job.size)};
        lines.end = min(lines.end, job.size);
        return pixels.first < pixels.end && lines.first < lines.end && touches_circle(&job.circle, {pixels, lines});
    }

    // One warp copies a line, with zeros outside the slice. The eighths of a pixel are stored in an order that puts
    // four successive pixels of two successive lines in different banks.
    __device__ void load_line(int line, uint32_t to) const {
        const int lane = threadIdx.x % 32, eighth = lane % 8;
        const Span pixels = held(line);
        const int64_t pixel_stride = crosses_columns ? (int64_t)job.size * PIXEL_BYTES : PIXEL_BYTES;
        const char *start = static_cast<const char *>(job.projector.pixels) + eighth * 16 +
                            (int64_t)min(line, job.size - 1) * (crosses_columns ? 1 : job.size) * PIXEL_BYTES;
        const unsigned limit = line < job.size ? job.size : 0;
        to += lane / 8 * PIXEL_BYTES + (eighth ^ (lane / 8 + 4 * (line & 1))) * 16;
        for (int a = first_pixel + pixels.first + lane / 8; a < first_pixel + pixels.end;
             a += 4, to += 4 * PIXEL_BYTES) {
            const bool inside = (unsigned)a < limit;
            asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to),
                         "l"(start + (inside ? a : 0) * pixel_stride), "r"(inside ? 16 : 0)
                         : "memory");
        }
    }

    // The first of the 8 columns that a strip may meet: its rays pass up to 2 pixels before it and 1 after it.
    __device__ int first_column(const LineRay &ray, int strip) const {
        const int edge = first_pixel + 4 * strip + (ray.along > 0 ? -2 : 4);
        return __double2int_ru(ray.origin + middle_line * ray.across + edge * ray.along);
    }
};

// The weights 1 - |distance| of two successive pixels, the first of which lies this far past the ray.
__device__ __forceinline__ uint32_t pixel_weights(float distance) {
    const __half2 distances = __habs2(__floats2half2_rn(distance, distance + 1));
    const __half2 weights = __hfma2_sat(distances, __float2half2_rn(-1), __float2half2_rn(1));
    return *reinterpret_cast<const uint32_t *>(&weights);
}

using StripSums = float[STRIPS][LANES / 16][4];

// In mma.sync's layout a thread holds the weights of two pixels on each of two lines, for one column. `offsets` is how
// far the first of those pixels lies past that column's ray on the middle line.
__device__ __forceinline__ void add_four_lines(StripSums &sums, const Band &band, float slope,
                                               const float (&offsets)[STRIPS], int first_line, uint32_t lines) {
    const int lane = threadIdx.x % 32;
    float lags[2];
#pragma unroll
    for (int i = 0; i < 2; i++) {
        const float drift = band.drift(slope, first_line + lane % 4 / 2 + 2 * i);
        lags[i] = floorf(drift) - drift;
    }
    // It gives ldmatrix the address of 8 slices of one pixel.
    const int within = lane / 16 * 2 + lane % 8 / 4, line = first_line + within;
    const int pixel = __float2int_rd(band.drift(slope, line)) - band.held(line).first + lane % 4;
    const uint32_t address =
        lines + within * LINE_BYTES + pixel * PIXEL_BYTES + (lane / 8 % 2 ^ (pixel % 4 + 4 * (line & 1))) * 16;
#pragma unroll
    for (int strip = 0; strip < STRIPS; strip++) {
        const uint32_t b[2] = {pixel_weights(offsets[strip] + lags[0]), pixel_weights(offsets[strip] + lags[1])};
#pragma unroll
        for (int part = 0; part < LANES / 16; part++) {
            uint32_t a[4];
            float *c = sums[strip][part];
            asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                         : "=r"(a[0]), "=r"(a[1]), "=r"(a[2]), "=r"(a[3])
                         : "r"((address ^ part * 32) + strip * 4 * PIXEL_BYTES));
            asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
                "{%0,%1,%2,%3};"
                : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
                : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
        }
    }
}

__device__ __forceinline__ void store_sums(const StripSums &sums, const Band &band, const LineRay &ray) {
    const ProjectJob &job = band.job;
    const int lane = threadIdx.x % 32;
    const float scale = to_integer(job) / (float)fabs(ray.along);
#pragma unroll
    for (int strip = 0; strip < STRIPS; strip++) {
        const int first = band.first_column(ray, strip) + lane % 4 * 2;
#pragma unroll
        for (int i = 0; i < 2 * LANES / 16; i++) {
            const int column = first + i % 2;
            const float *c = sums[strip][i / 2] + i % 2;
            const long long both = __float2int_rn(c[0] * scale) + __float2int_rn(c[2] * scale) * (1ll << 32);
            if (both != 0 && (unsigned)column < (unsigned)job.columns)
                atomicAdd(job.projector.sums + ((int64_t)ray.view * job.columns + column) * WORDS + i / 2 * 8 +
                              lane / 4,
                          (unsigned long long)both);
        }
    }
}

#endif

// The grid is (group of views, band, segment): blocks that run together read the same pixels, from the L2 cache.
// Each buffer in shared memory holds STEP lines. Two are being loaded while the third is read.
template <int STEP> __global__ void __launch_bounds__(32 * WARPS, 1) project(const __grid_constant__ ProjectJob job) {
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
    extern __shared__ __align__(128) char memory[];
    const ViewGroup &group = job.projector.groups[blockIdx.x];
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    const int segment = job.projector.segment_lines, first_line = blockIdx.z * segment;
    const Band band = {job,
                       group.crosses_columns,
                       (int)blockIdx.y * BAND - overhang(job.projector),
                       first_line + segment / 2,
                       group.rays[0].slope,
                       group.rays[group.count - 1].slope};
    Span lines = {INT_MAX, 0};
    for (int line = first_line + lane * STEP; line < first_line + segment; line += 32 * STEP)
        if (band.has_work({line, line + STEP})) lines = {min(lines.first, line), line + STEP};
    lines = {__reduce_min_sync(~0u, lines.first), __reduce_max_sync(~0u, lines.end)};
    if (lines.first >= lines.end) return;

    const LineRay &ray = group.rays[min(warp, group.count - 1)];
    const int ends[2] = {band.first_column(ray, 0), band.first_column(ray, STRIPS - 1)};
    const bool active = warp < group.count && max(ends[0], ends[1]) + 8 > 0 && min(ends[0], ends[1]) < job.columns;
    if (!__syncthreads_or(active)) return;

    const uint32_t buffers = (uint32_t)__cvta_generic_to_shared(memory), buffer_bytes = STEP * LINE_BYTES;
    const auto load = [&](int line, int buffer) {
        if (line < lines.end && warp < STEP)
            band.load_line(line + warp, buffers + buffer * buffer_bytes + warp * LINE_BYTES);
        asm volatile("cp.async.commit_group;" ::: "memory");
    };
    load(lines.first, 0);
    load(lines.first + STEP, 1);
    const float slope = ray.slope;
    const double inverse = 1 / ray.along, on_middle_line = ray.origin + band.middle_line * ray.across;
    float offsets[STRIPS];
#pragma unroll
    for (int strip = 0; strip < STRIPS; strip++)
        offsets[strip] = (float)(band.first_pixel + 4 * strip + lane % 2 * 2 -
                                 (band.first_column(ray, strip) + lane / 4 - on_middle_line) * inverse);

    StripSums sums = {};
    for (int line = lines.first, buffer = 0; line < lines.end; line += STEP, buffer = (buffer + 1) % BUFFERS) {
        asm volatile("cp.async.wait_group 1;" ::: "memory");
        __syncthreads();
        load(line + 2 * STEP, (buffer + 2) % BUFFERS);
        if (!active) continue;
#pragma unroll
        for (int within = 0; within < STEP; within += 4)
            add_four_lines(sums, band, slope, offsets, line + within,
                           buffers + buffer * buffer_bytes + within * LINE_BYTES);
    }
    if (active) store_sums(sums, band, ray);
#else
    __trap(); // built for sm_75 alone, and run on a later card
#endif
}

// Views join a group while their strips stay within the held pixels to the ends of a segment.
std::vector<ViewGroup> group_views(const ProjectorTable *table, int segment_lines) {
    std::vector<ViewGroup> groups;
    for (const bool crosses_columns : {false, true}) {
        std::vector<LineRay> rays;
        for (int view = 0; view < table->views; view++) {
            const Ray &ray = table->rays[view];
            const double along = crosses_columns ? ray.dy : ray.dx, across = crosses_columns ? ray.dx : ray.dy;
            if ((fabs(ray.dy) > fabs(ray.dx)) == crosses_columns)
                rays.push_back({ray.origin, along, across, (float)(-across / along), view});
        }
        std::stable_sort(rays.begin(), rays.end(),
                         [](const LineRay &a, const LineRay &b) { return a.slope < b.slope; });
        for (size_t i = 0; i < rays.size(); i++) {
            if (i == 0 || groups.back().count == WARPS ||
                (rays[i].slope - groups.back().rays[0].slope) * (segment_lines / 2) > HELD_PIXELS - BAND - 1)
                groups.push_back({0, crosses_columns, {}});
            groups.back().rays[groups.back().count++] = rays[i];
        }
    }
    return groups;
}

} // namespace

Projector reserve_project_tensor(const ProjectorTable *table, Arena *arena) {
    // Long segments add fewer sums to memory, and short ones let views that lie far apart share a block. Adding them
    // costs about as much as 60 lines.
    Projector projector = {};
    std::vector<ViewGroup> groups;
    for (int lines = 32; lines <= 1024; lines *= 2) {
        const std::vector<ViewGroup> trial = group_views(table, lines);
        const auto cost = [&](size_t count, int length) {
            return count * divide_up(table->size, length) * (length + 60);
        };
        if (!groups.empty() && cost(trial.size(), lines) >= cost(groups.size(), projector.segment_lines)) break;
        groups = trial;
        projector.segment_lines = lines;
    }
    projector.half = true;
    projector.group_count = (int)groups.size();
    projector.groups = static_cast<ViewGroup *>(arena_copy(arena, groups.data(), groups.size() * sizeof(ViewGroup)));
    projector.peaks = static_cast<unsigned *>(arena_take(arena, table->slices * sizeof(unsigned)));
    projector.pixels = arena_take(arena, (int64_t)table->size * table->size * PIXEL_BYTES);
    projector.sums = static_cast<unsigned long long *>(
        arena_zeros(arena, (int64_t)table->views * table->columns * WORDS * sizeof *projector.sums));
    return projector;
}

bool project_tensor(CudaDevice *device, const ProjectJob &job, Error *error) {
    const Projector &projector = job.projector;
    const cudaStream_t stream = device->stream();
    if (!find_peaks(device, job.in, job.slices, job.in.plane_stride, projector.peaks, error)) return false;
    pack_slices<<<dim3(job.size, divide_up(job.size, 32)), PACK_THREADS, 0, stream>>>(job);
    KERNEL_TRY("pack_slices");
    // Cards with less shared memory take shorter steps. The sums are the same.
    const bool roomy = BUFFERS * 8 * LINE_BYTES <= device->shared_bytes;
    const auto kernel = roomy ? project<8> : project<4>;
    const int bytes = BUFFERS * (roomy ? 8 : 4) * LINE_BYTES;
    CUDA_TRY(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
    const dim3 grid(projector.group_count, divide_up(job.size + 2 * overhang(projector), BAND),
                    divide_up(job.size, projector.segment_lines));
    kernel<<<grid, 32 * WARPS, bytes, stream>>>(job);
    KERNEL_TRY("project_tensor");
    unpack_sums<<<dim3(job.views, divide_up(job.columns, 32)), PACK_THREADS, 0, stream>>>(job);
    KERNEL_TRY("unpack_sums");
    return true;
}
