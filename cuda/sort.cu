// Sorts lines with CUB: within one block up to 4,096 values, else through global memory.
#include "device.cuh"

#include <cub/block/block_radix_sort.cuh>
#include <cub/device/device_segmented_radix_sort.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

namespace {

constexpr int THREADS = 256, MOST_IN_BLOCK = 16 * THREADS;

template <int PER_THREAD>
__global__ void __launch_bounds__(THREADS) sort_in_block(float *keys, int *order, int stride, int length) {
    using Sort = cub::BlockRadixSort<float, THREADS, PER_THREAD, unsigned short, 5>;
    __shared__ typename Sort::TempStorage storage;
    keys += (int64_t)blockIdx.x * stride;
    order += (int64_t)blockIdx.x * stride;
    float values[PER_THREAD];
    unsigned short places[PER_THREAD];
    for (int i = 0; i < PER_THREAD; i++) {
        places[i] = threadIdx.x * PER_THREAD + i;
        values[i] = places[i] < length ? keys[places[i]] : INFINITY;
    }
    Sort(storage).SortBlockedToStriped(values, places);
    for (int i = 0, rank = threadIdx.x; i < PER_THREAD; i++, rank += THREADS) {
        if (rank >= length) continue;
        keys[rank] = values[i];
        order[rank] = places[i];
    }
}

// For long lines. The scratch space holds these three in turn.
struct SortBuffers {
    float *keys;
    int *values;
    void *scratch;
    size_t scratch_bytes;
};

__global__ void __launch_bounds__(THREADS)
    number_values(const float *keys, SortBuffers copies, int stride, int length) {
    const int64_t line = (int64_t)blockIdx.x * stride;
    for (int column = threadIdx.x; column < length; column += THREADS) {
        copies.keys[line + column] = keys[line + column];
        copies.values[line + column] = column;
    }
}

struct LineOffset {
    int stride, within;
    __host__ __device__ int operator()(int line) const {
        return line * stride + within;
    }
};

// With no scratch space it only finds how much is needed.
cudaError_t sort_segments(SortBuffers &buffers, float *keys, int *order, int lines, int stride, int length,
                          cudaStream_t stream) {
    const auto offsets = [&](int within) {
        return thrust::make_transform_iterator(thrust::counting_iterator<int>(0), LineOffset{stride, within});
    };
    return cub::DeviceSegmentedRadixSort::SortPairs(buffers.scratch, buffers.scratch_bytes, buffers.keys, keys,
                                                    buffers.values, order, lines * stride, lines, offsets(0),
                                                    offsets(length), 0, 32, stream);
}

// CUB counts items in an int.
int lines_at_once(int lines, int stride) {
    return min_int(lines, (1 << 26) / stride);
}

int line_count(const SortJob *job) {
    return span_length(job->extent.planes) * job->extent.lines;
}

int64_t copy_bytes(const SortJob *job) {
    const int stride = (int)job->values.line_stride;
    return round_up_int64(sizeof(float) * lines_at_once(line_count(job), stride) * stride, 256);
}

cudaError_t measure_cub(const SortJob *job, SortBuffers &buffers) {
    const int stride = (int)job->values.line_stride;
    buffers = {};
    return sort_segments(buffers, nullptr, nullptr, lines_at_once(line_count(job), stride), stride, job->extent.columns,
                         nullptr);
}

} // namespace

// A failure to measure is reported by the sort itself, which measures again.
int64_t cuda_sort_scratch(const Device *device, const SortJob *job) {
    Error ignored;
    SortBuffers buffers;
    if (job->extent.columns <= MOST_IN_BLOCK || !select(cuda_of(device), &ignored) ||
        measure_cub(job, buffers) != cudaSuccess)
        return 0;
    return 2 * copy_bytes(job) + (int64_t)buffers.scratch_bytes;
}

bool cuda_sort(Device *base, const SortJob *job, Error *error) {
    CudaDevice *device = cuda_of(base);
    const int lines = line_count(job), stride = (int)job->values.line_stride, length = job->extent.columns;
    float *keys = static_cast<float *>(job->values.base);
    int *order = static_cast<int *>(job->order.base);
    if (length <= MOST_IN_BLOCK) {
        (length <= MOST_IN_BLOCK / 2 ? sort_in_block<8> : sort_in_block<16>)<<<lines, THREADS, 0, device->stream()>>>(
            keys, order, stride, length);
        KERNEL_TRY("sort_in_block");
        return true;
    }
    SortBuffers buffers;
    CUDA_TRY(measure_cub(job, buffers));
    char *scratch = static_cast<char *>(job->scratch);
    buffers.keys = reinterpret_cast<float *>(scratch);
    buffers.values = reinterpret_cast<int *>(scratch + copy_bytes(job));
    buffers.scratch = scratch + 2 * copy_bytes(job);
    for (int first = 0; first < lines; first += lines_at_once(lines, stride)) {
        const int count = lines_at_once(lines - first, stride);
        const int64_t at = (int64_t)first * stride;
        number_values<<<count, THREADS, 0, device->stream()>>>(keys + at, buffers, stride, length);
        KERNEL_TRY("number_values");
        CUDA_TRY(sort_segments(buffers, keys + at, order + at, count, stride, length, device->stream()));
        KERNEL_TRY("sort_segments");
    }
    return true;
}
