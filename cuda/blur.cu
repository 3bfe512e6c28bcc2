// Convolution along one axis, through tiles in shared memory. A wide kernel takes several tiles in turn.
#include "device.cuh"

namespace {

constexpr int THREADS = 256, SIDE = 32, PER_THREAD = SIDE * SIDE / THREADS;

// One block per 256 columns of a line.
__global__ void __launch_bounds__(THREADS) blur_columns(const __grid_constant__ BlurJob job, int blocks_per_line) {
    __shared__ float tile[2 * THREADS];
    const int plane = job.extent.planes.first + blockIdx.y, line = blockIdx.x / blocks_per_line;
    const int column = blockIdx.x % blocks_per_line * THREADS + threadIdx.x, taps = 2 * job.radius + 1;
    const float *in = line_of(&job.in, plane, line);
    float sum = 0;
    for (int first_tap = 0; first_tap < taps; first_tap += THREADS) {
        const int count = min(THREADS, taps - first_tap), from = column - job.radius + first_tap;
        __syncthreads();
        tile[threadIdx.x] = in[clamp_int(from, job.held.first, job.held.end - 1)];
        if ((int)threadIdx.x < count)
            tile[THREADS + threadIdx.x] = in[clamp_int(from + THREADS, job.held.first, job.held.end - 1)];
        __syncthreads();
        for (int tap = 0; tap < count; tap++) sum += job.taps[first_tap + tap] * tile[threadIdx.x + tap];
    }
    if (column < job.extent.columns) blur_store(&job, plane, line, column, sum);
}

// One block per 32 columns by 32 places along the axis, at one place `across` it.
__global__ void __launch_bounds__(THREADS)
    blur_strided(const __grid_constant__ BlurJob job, Span along, int first_across, int blocks_per_line) {
    __shared__ float tile[2 * SIDE][SIDE];
    const bool planes = job.axis == ALONG_PLANES;
    const int x = threadIdx.x % SIDE, y = threadIdx.x / SIDE, taps = 2 * job.radius + 1;
    const int column = blockIdx.x % blocks_per_line * SIDE + x, across = first_across + blockIdx.x / blocks_per_line;
    const int first = along.first + blockIdx.y * SIDE;
    float sums[PER_THREAD] = {};
    for (int first_tap = 0; first_tap < taps; first_tap += SIDE) {
        const int count = min(SIDE, taps - first_tap);
        __syncthreads();
        for (int i = y; i < SIDE + count - 1; i += THREADS / SIDE) {
            const int place = clamp_int(first - job.radius + first_tap + i, job.held.first, job.held.end - 1);
            tile[i][x] =
                line_of(&job.in, planes ? place : across, planes ? across : place)[min(column, job.extent.columns - 1)];
        }
        __syncthreads();
        for (int tap = 0; tap < count; tap++)
#pragma unroll
            for (int i = 0; i < PER_THREAD; i++)
                sums[i] += job.taps[first_tap + tap] * tile[PER_THREAD * y + i + tap][x];
    }
#pragma unroll
    for (int i = 0; i < PER_THREAD; i++) {
        const int place = first + PER_THREAD * y + i;
        if (place < along.end && column < job.extent.columns)
            blur_store(&job, planes ? place : across, planes ? across : place, column, sums[i]);
    }
}

} // namespace

bool cuda_blur(Device *base, const BlurJob *job, Error *error) {
    CudaDevice *device = cuda_of(base);
    const Extent &extent = job->extent;
    if (job->axis == ALONG_COLUMNS) {
        const int blocks = divide_up(extent.columns, THREADS);
        blur_columns<<<dim3(blocks * extent.lines, span_length(extent.planes)), THREADS, 0, device->stream()>>>(*job,
                                                                                                                blocks);
    } else {
        const Span lines = {0, extent.lines};
        const Span along = job->axis == ALONG_PLANES ? extent.planes : lines,
                   across = job->axis == ALONG_PLANES ? lines : extent.planes;
        const int blocks = divide_up(extent.columns, SIDE);
        const dim3 grid((unsigned)blocks * span_length(across), divide_up(span_length(along), SIDE));
        blur_strided<<<grid, THREADS, 0, device->stream()>>>(*job, along, across.first, blocks);
    }
    KERNEL_TRY("blur");
    return true;
}
