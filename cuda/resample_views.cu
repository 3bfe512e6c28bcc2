// Resamples the views for each cell. A thread takes 16 bytes of slices in a few successive bins, and goes through the
// views by direction. It holds the sums of four directions, so it reads and shifts each view once.
#include "packed_views.cuh"

#include <cuda_fp16.h>

namespace {

// A block makes RUN directions of some bins of one cell. Blocks that run together read the same views.
constexpr int THREADS = 128, BLOCKS_AT_ONCE = 4, THREAD_BINS = 2, RUN = 32;
static_assert(4 % THREAD_BINS == 0, "a cell's bins are whole threads");

// What is the same for all threads of a block, worked out by one of them.
struct __align__(16) PlannedView {
    float shares[CUBIC_TAPS];
    ViewShift shift;
    int64_t offset; // of its slot, in bytes
};

template <class Value> struct __align__(16) Vector {
    static constexpr int LENGTH = 16 / sizeof(Value);
    Value values[LENGTH];
};

template <class Value> using Sums = float[THREAD_BINS][Vector<Value>::LENGTH];

template <class Value, int BIN_BYTES>
__device__ __forceinline__ void add_view(Sums<Value> (&sums)[CUBIC_TAPS], const PlannedView view, const PackedViews &in,
                                         const char *own_slices, int first_bin) {
    Vector<Value> bins[THREAD_BINS + CUBIC_TAPS - 1];
#pragma unroll
    for (int i = 0; i < THREAD_BINS + CUBIC_TAPS - 1; i++) {
        const int bin = filtered_bin(&in, view.shift.first + view.shift.step * (first_bin + i));
        const uint4 bytes = __ldg(reinterpret_cast<const uint4 *>(own_slices + view.offset + bin * BIN_BYTES));
        memcpy(static_cast<void *>(&bins[i]), &bytes, sizeof bytes);
    }
#pragma unroll
    for (int slice = 0; slice < Vector<Value>::LENGTH; slice++)
#pragma unroll
        for (int bin = 0; bin < THREAD_BINS; bin++) {
            float shifted = view.shift.taps[0] * (float)bins[bin].values[slice];
#pragma unroll
            for (int i = 1; i < CUBIC_TAPS; i++)
                shifted = fmaf(view.shift.taps[i], (float)bins[bin + i].values[slice], shifted);
#pragma unroll
            for (int i = 0; i < CUBIC_TAPS; i++)
                sums[i][bin][slice] = fmaf(view.shares[i], shifted, sums[i][bin][slice]);
        }
}

template <class Value, int BIN_BYTES> __device__ __forceinline__ void store(const Sums<Value> &sums, char *to) {
#pragma unroll
    for (int bin = 0; bin < THREAD_BINS; bin++) {
        Vector<Value> rounded;
#pragma unroll
        for (int slice = 0; slice < Vector<Value>::LENGTH; slice++) rounded.values[slice] = (Value)sums[bin][slice];
        uint4 bytes;
        memcpy(&bytes, &rounded, sizeof bytes);
        *reinterpret_cast<uint4 *>(to + bin * BIN_BYTES) = bytes;
    }
}

template <class Value> __device__ __forceinline__ void drop_first(Sums<Value> (&sums)[CUBIC_TAPS]) {
#pragma unroll
    for (int i = 0; i < CUBIC_TAPS; i++)
#pragma unroll
        for (int bin = 0; bin < THREAD_BINS; bin++)
#pragma unroll
            for (int slice = 0; slice < Vector<Value>::LENGTH; slice++)
                sums[i][bin][slice] = i + 1 < CUBIC_TAPS ? sums[(i + 1) % CUBIC_TAPS][bin][slice] : 0;
}

// The grid is [group of slices][run][cell][bins].
template <class Value, int LANES, int BIN_BYTES>
__global__ void __launch_bounds__(THREADS, BLOCKS_AT_ONCE) resample(const __grid_constant__ ResampleViewsJob job) {
    __shared__ PlannedView planned[THREADS];
    constexpr int VECTORS = LANES / Vector<Value>::LENGTH;
    const int cell = blockIdx.y, runs = divide_up(job.out.slots, RUN), group = blockIdx.z / runs;
    const Rectangle pixels = pixels_of_cell(job.cells, job.area, cell);
    if (!touches_circle(&job.circle, pixels)) return;
    const int first_bin = (blockIdx.x * THREADS + threadIdx.x) / VECTORS * THREAD_BINS;
    const bool has_bins = first_bin < job.cells.bins;
    const int64_t in_bytes = (int64_t)job.in.stride * BIN_BYTES, out_bytes = (int64_t)job.out.stride * BIN_BYTES;
    const char *from =
        static_cast<const char *>(job.in.values) + group * in_bytes * job.in.slots + threadIdx.x % VECTORS * 16;
    char *to = static_cast<char *>(job.out.values) + group * out_bytes * job.out.slots + threadIdx.x % VECTORS * 16 +
               (BIN_MARGIN + cell * job.cells.bins + first_bin) * BIN_BYTES;
    const int first = blockIdx.z % runs * RUN, end = min(first + RUN, job.out.slots);
    int direction = max(first - (CUBIC_TAPS - 1), 0), view = job.first_views[direction];
    Sums<Value> sums[CUBIC_TAPS] = {};
    // A direction is complete after the views whose shares start there.
    for (int next = THREADS; direction < end; direction++) {
        for (const int end_view = job.first_views[direction + 1]; view < end_view; view++, next++) {
            if (next == THREADS) {
                __syncthreads();
                if (view + (int)threadIdx.x < job.first_views[end]) {
                    const SharedView &own = job.views[view + threadIdx.x];
                    planned[threadIdx.x] = {{own.shares[0], own.shares[1], own.shares[2], own.shares[3]},
                                            shift_to_cell(&own, job.cells, pixels),
                                            own.slot * in_bytes};
                }
                __syncthreads();
                next = 0;
            }
            if (has_bins) add_view<Value, BIN_BYTES>(sums, planned[next], job.in, from, first_bin);
        }
        if (has_bins && direction >= first) store<Value, BIN_BYTES>(sums[0], to + job.slots[direction] * out_bytes);
        drop_first<Value>(sums);
    }
}

template <class Value, int LANES, int BIN_BYTES> void launch(const ResampleViewsJob &job, cudaStream_t stream) {
    const dim3 grid(divide_up(job.cells.bins / THREAD_BINS * (LANES / Vector<Value>::LENGTH), THREADS),
                    cell_count(job.cells, job.area), divide_up(job.out.slots, RUN) * divide_up(job.slices, LANES));
    resample<Value, LANES, BIN_BYTES><<<grid, THREADS, 0, stream>>>(job);
}

} // namespace

bool cuda_resample_views(Device *base, const ResampleViewsJob *job, Error *error) {
    CudaDevice *device = cuda_of(base);
    if (!job->in.half)
        launch<float, SINGLE_LANES, SINGLE_LANES * sizeof(float)>(*job, device->stream());
    else if (half_lanes(job->slices) == 16)
        launch<__half, 16, half_bin_bytes(16)>(*job, device->stream());
    else
        launch<__half, 64, half_bin_bytes(64)>(*job, device->stream());
    KERNEL_TRY("resample_views");
    return true;
}
