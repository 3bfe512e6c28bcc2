// Resamples the views for each cell. A thread takes four slices in one group of bins, and goes through the views by
// direction. It holds the sums of four directions, so it reads and shifts each view once.
#include "packed_views.cuh"

#include <cuda_fp16.h>

namespace {

// A block makes RUN directions of some bins of one cell. Blocks that run together read the same views.
constexpr int THREADS = 128, BLOCKS_AT_ONCE = 4, PAIRS = 2, RUN = 32;

// A view is shifted in the precision in which it is stored, two slices at a time. Sums over views are float32.
struct Floats {
    using Value = float;
    using Pair = float2;
    using Bin = uint4; // the thread's slices of it
    static __device__ Pair add_product(Value factor, Pair pair, Pair sum) {
        return {fmaf(factor, pair.x, sum.x), fmaf(factor, pair.y, sum.y)};
    }
    static __device__ float2 widened(Pair pair) {
        return pair;
    }
    static __device__ Pair rounded(float2 pair) {
        return pair;
    }
};

struct Halves {
    using Value = __half;
    using Pair = __half2;
    using Bin = uint2;
    static __device__ Pair add_product(Value factor, Pair pair, Pair sum) {
        return __hfma2(__half2half2(factor), pair, sum);
    }
    static __device__ float2 widened(Pair pair) {
        return __half22float2(pair);
    }
    static __device__ Pair rounded(float2 pair) {
        return __float22half2_rn(pair);
    }
};

// What is the same for all threads of a block, worked out by one of them.
template <class Stored> struct __align__(16) PlannedView {
    float shares[CUBIC_TAPS];
    int first, step;
    int64_t offset; // of its slot, in bytes
    typename Stored::Value taps[GROUP_BINS][SHIFT_TAPS];
};

using Sums = float2[GROUP_BINS][PAIRS];

template <class Stored>
__device__ PlannedView<Stored> plan_view(const SharedView &view, ViewShift shift, int64_t slot_bytes) {
    const float *shares = view.shares;
    PlannedView<Stored> planned = {
        {shares[0], shares[1], shares[2], shares[3]}, shift.first, shift.step, view.slot * slot_bytes, {}};
    float taps[GROUP_BINS][SHIFT_TAPS];
    shift_taps(shift.fraction, taps);
#pragma unroll
    for (int bin = 0; bin < GROUP_BINS; bin++)
#pragma unroll
        for (int i = 0; i < SHIFT_TAPS; i++) planned.taps[bin][i] = (typename Stored::Value)taps[bin][i];
    return planned;
}

template <class Stored, int BIN_BYTES>
__device__ __forceinline__ void add_view(Sums (&sums)[CUBIC_TAPS], const PlannedView<Stored> view,
                                         const PackedViews &in, const char *own_slices, int group) {
    typename Stored::Pair reads[GROUP_READS][PAIRS];
#pragma unroll
    for (int i = 0; i < GROUP_READS; i++) {
        const int bin = filtered_bin(&in, view.first + view.step * (group * GROUP_PIXELS + i));
        const auto bytes =
            __ldg(reinterpret_cast<const typename Stored::Bin *>(own_slices + view.offset + bin * BIN_BYTES));
        memcpy(static_cast<void *>(reads[i]), &bytes, sizeof bytes);
    }
#pragma unroll
    for (int pair = 0; pair < PAIRS; pair++)
#pragma unroll
        for (int bin = 0; bin < GROUP_BINS; bin++) {
            typename Stored::Pair shifted = {};
#pragma unroll
            for (int i = 0; i < (bin == 0 ? CUBIC_TAPS : SHIFT_TAPS); i++)
                shifted = Stored::add_product(view.taps[bin][i], reads[first_read(bin) + i][pair], shifted);
#pragma unroll
            for (int i = 0; i < CUBIC_TAPS; i++)
                sums[i][bin][pair] = Floats::add_product(view.shares[i], Stored::widened(shifted), sums[i][bin][pair]);
        }
}

template <class Stored, int BIN_BYTES> __device__ __forceinline__ void store(const Sums &sums, char *to) {
#pragma unroll
    for (int bin = 0; bin < GROUP_BINS; bin++) {
        const typename Stored::Pair pairs[PAIRS] = {Stored::rounded(sums[bin][0]), Stored::rounded(sums[bin][1])};
        typename Stored::Bin bytes;
        memcpy(&bytes, pairs, sizeof bytes);
        *reinterpret_cast<typename Stored::Bin *>(to + bin * BIN_BYTES) = bytes;
    }
}

__device__ __forceinline__ void drop_first(Sums (&sums)[CUBIC_TAPS]) {
#pragma unroll
    for (int i = 0; i < CUBIC_TAPS; i++)
#pragma unroll
        for (int bin = 0; bin < GROUP_BINS; bin++)
#pragma unroll
            for (int pair = 0; pair < PAIRS; pair++)
                sums[i][bin][pair] = i + 1 < CUBIC_TAPS ? sums[(i + 1) % CUBIC_TAPS][bin][pair] : float2{};
}

// The grid is [LANES slices][run][cell][groups of bins].
template <class Stored, int LANES, int BIN_BYTES>
__global__ void __launch_bounds__(THREADS, BLOCKS_AT_ONCE) resample(const __grid_constant__ ResampleViewsJob job) {
    __shared__ PlannedView<Stored> planned[THREADS];
    constexpr int GROUP_THREADS = LANES / (2 * PAIRS);
    const int cell = blockIdx.y, runs = divide_up(job.out.slots, RUN), layer = blockIdx.z / runs;
    const Rectangle pixels = pixels_of_cell(job.cells, job.area, cell);
    if (!touches_circle(&job.circle, pixels)) return;
    const int group = (blockIdx.x * THREADS + threadIdx.x) / GROUP_THREADS;
    const int own_bytes = threadIdx.x % GROUP_THREADS * sizeof(typename Stored::Bin);
    const bool has_bins = group * GROUP_BINS < job.cells.bins;
    const int64_t in_bytes = (int64_t)job.in.stride * BIN_BYTES, out_bytes = (int64_t)job.out.stride * BIN_BYTES;
    const char *from = static_cast<const char *>(job.in.values) + layer * in_bytes * job.in.slots + own_bytes;
    char *to = static_cast<char *>(job.out.values) + layer * out_bytes * job.out.slots + own_bytes +
               (BIN_MARGIN + cell * job.cells.bins + group * GROUP_BINS) * BIN_BYTES;
    const int first = blockIdx.z % runs * RUN, end = min(first + RUN, job.out.slots);
    int direction = max(first - (CUBIC_TAPS - 1), 0), view = job.first_views[direction];
    Sums sums[CUBIC_TAPS] = {};
    // A direction is complete after the views whose shares start there.
    for (int next = THREADS; direction < end; direction++) {
        for (const int end_view = job.first_views[direction + 1]; view < end_view; view++, next++) {
            if (next == THREADS) {
                __syncthreads();
                if (view + (int)threadIdx.x < job.first_views[end]) {
                    const SharedView &own = job.views[view + threadIdx.x];
                    planned[threadIdx.x] = plan_view<Stored>(own, shift_to_cell(&own, job.cells, pixels), in_bytes);
                }
                __syncthreads();
                next = 0;
            }
            if (has_bins) add_view<Stored, BIN_BYTES>(sums, planned[next], job.in, from, group);
        }
        if (has_bins && direction >= first) store<Stored, BIN_BYTES>(sums[0], to + job.slots[direction] * out_bytes);
        drop_first(sums);
    }
}

template <class Stored, int LANES, int BIN_BYTES> void launch(const ResampleViewsJob &job, cudaStream_t stream) {
    const dim3 grid(divide_up(job.cells.bins / GROUP_BINS * (LANES / (2 * PAIRS)), THREADS),
                    cell_count(job.cells, job.area), divide_up(job.out.slots, RUN) * divide_up(job.slices, LANES));
    resample<Stored, LANES, BIN_BYTES><<<grid, THREADS, 0, stream>>>(job);
}

} // namespace

bool cuda_resample_views(Device *base, const ResampleViewsJob *job, Error *error) {
    CudaDevice *device = cuda_of(base);
    if (!job->in.half)
        launch<Floats, SINGLE_LANES, SINGLE_LANES * sizeof(float)>(*job, device->stream());
    else if (half_lanes(job->slices) == 16)
        launch<Halves, 16, half_bin_bytes(16)>(*job, device->stream());
    else
        launch<Halves, 64, half_bin_bytes(64)>(*job, device->stream());
    KERNEL_TRY("resample_views");
    return true;
}
