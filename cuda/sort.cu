// Sorts the columns of sinograms with CUB: within one block up to 4,096 views, else through global memory.
#include "device.cuh"

#include <cub/block/block_radix_sort.cuh>
#include <cub/device/device_segmented_radix_sort.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

namespace {

constexpr int THREADS = 256, MOST_IN_BLOCK = 16 * THREADS;

template <int PER_THREAD>
__global__ void __launch_bounds__(THREADS) sort_in_block(float *keys, int *order, int stride, int views) {
    using Sort = cub::BlockRadixSort<float, THREADS, PER_THREAD, unsigned short, 5>;
    __shared__ typename Sort::TempStorage storage;
    keys += (int64_t)blockIdx.x * stride;
    order += (int64_t)blockIdx.x * stride;
    float values[PER_THREAD];
    unsigned short places[PER_THREAD];
    for (int i = 0; i < PER_THREAD; i++) {
        places[i] = threadIdx.x * PER_THREAD + i;
        values[i] = places[i] < views ? keys[places[i]] : INFINITY;
    }
    Sort(storage).SortBlockedToStriped(values, places);
    for (int i = 0, rank = threadIdx.x; i < PER_THREAD; i++, rank += THREADS) {
        if (rank >= views) continue;
        keys[rank] = values[i];
        order[rank] = places[i];
    }
}

__global__ void __launch_bounds__(THREADS) number_views(const float *keys, SortBuffers copies, int stride, int views) {
    const int64_t line = (int64_t)blockIdx.x * stride;
    for (int view = threadIdx.x; view < views; view += THREADS) {
        copies.keys[line + view] = keys[line + view];
        copies.values[line + view] = view;
    }
}

struct LineOffset {
    int stride, within;
    __host__ __device__ int operator()(int line) const {
        return line * stride + within;
    }
};

// With no scratch space it only finds how much is needed.
cudaError_t sort_segments(SortBuffers &buffers, float *keys, int *order, int lines, int stride, int views,
                          cudaStream_t stream) {
    const auto offsets = [&](int within) {
        return thrust::make_transform_iterator(thrust::counting_iterator<int>(0), LineOffset{stride, within});
    };
    return cub::DeviceSegmentedRadixSort::SortPairs(buffers.scratch, buffers.scratch_bytes, buffers.keys, keys,
                                                    buffers.values, order, lines * stride, lines, offsets(0),
                                                    offsets(views), 0, 32, stream);
}

// CUB counts items in an int.
int lines_at_once(int lines, int stride) {
    return min_int(lines, (1 << 26) / stride);
}

} // namespace

void prepare_sort(CudaDevice *device, const Workload *workload, Arena *arena) {
    SortBuffers &buffers = device->sort = {};
    const int views = device->plan->selection.views, stride = workload->sorted_stride;
    if (workload->sorted_lines == 0 || views <= MOST_IN_BLOCK) return;
    const int lines = lines_at_once(workload->sorted_lines, stride);
    if (!arena->failed)
        arena->failed =
            !select(device, &arena->error) ||
            !succeeded(device, sort_segments(buffers, nullptr, nullptr, lines, stride, views, device->stream()),
                       "sizing a sort", &arena->error);
    buffers.keys = static_cast<float *>(arena_take(arena, (int64_t)lines * stride * sizeof(float)));
    buffers.values = static_cast<int *>(arena_take(arena, (int64_t)lines * stride * sizeof(int)));
    buffers.scratch = arena_take(arena, (int64_t)buffers.scratch_bytes);
}

bool run_sort_columns(Device *base, const RingJob *job, Error *error) {
    CudaDevice *device = cuda_of(base);
    const int lines = span_length(job->extent.planes) * job->columns, stride = (int)job->sorted.line_stride,
              views = job->views;
    float *keys = static_cast<float *>(job->sorted.base);
    int *order = static_cast<int *>(job->order.base);
    if (views <= MOST_IN_BLOCK) {
        (views <= MOST_IN_BLOCK / 2 ? sort_in_block<8> : sort_in_block<16>)<<<lines, THREADS, 0, device->stream()>>>(
            keys, order, stride, views);
        KERNEL_TRY("sort_in_block");
        return true;
    }
    for (int first = 0; first < lines; first += lines_at_once(lines, stride)) {
        const int count = lines_at_once(lines - first, stride);
        const int64_t at = (int64_t)first * stride;
        number_views<<<count, THREADS, 0, device->stream()>>>(keys + at, device->sort, stride, views);
        KERNEL_TRY("number_views");
        CUDA_TRY(sort_segments(device->sort, keys + at, order + at, count, stride, views, device->stream()));
        KERNEL_TRY("sort_segments");
    }
    return true;
}
