#include "half_scale.cuh"

namespace {

constexpr int THREADS = 256;

// Magnitudes order like their bits.
__global__ void __launch_bounds__(THREADS) peak_of_plane(const Planes in, int first, int64_t values, unsigned *peaks) {
    const float *plane = line_of(&in, first + blockIdx.y, 0);
    float peak = 0;
#pragma unroll 8
    for (int64_t i = blockIdx.x * THREADS + threadIdx.x; i < values; i += gridDim.x * THREADS)
        peak = fmaxf(peak, fabsf(__ldg(plane + i)));
    for (int distance = 16; distance; distance /= 2) peak = fmaxf(peak, __shfl_xor_sync(~0u, peak, distance));
    if (threadIdx.x % 32 == 0) atomicMax(&peaks[blockIdx.y], __float_as_uint(peak));
}

} // namespace

bool find_peaks(CudaDevice *device, const Planes &in, Span planes, int64_t values, unsigned *peaks, Error *error) {
    CUDA_TRY(cudaMemsetAsync(peaks, 0, span_length(planes) * sizeof(unsigned), device->stream()));
    const dim3 grid((unsigned)min_int64(values / (64 * THREADS) + 1, 1024), span_length(planes));
    peak_of_plane<<<grid, THREADS, 0, device->stream()>>>(in, planes.first, values, peaks);
    KERNEL_TRY("peak_of_plane");
    return true;
}
