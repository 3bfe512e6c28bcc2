// Paganin's filter, on a batch of views at a time.
#include "fft.cuh"

namespace {

constexpr int THREADS = 256;

// The grid is (line of the frame, view of the batch).
__global__ void __launch_bounds__(THREADS)
    pad_frames(const __grid_constant__ PhaseJob job, int first_view, float *__restrict__ frames) {
    float *line = frames + ((int64_t)blockIdx.y * job.frame.height + blockIdx.x) * job.frame.width;
    const int view = min(first_view + (int)blockIdx.y, job.views - 1);
#pragma unroll 4
    for (int x = threadIdx.x; x < job.frame.width; x += THREADS)
        line[x] = phase_padded_pixel(&job, view, blockIdx.x, x);
}

__global__ void __launch_bounds__(THREADS) damp_spectra(const __grid_constant__ PhaseJob job, float2 *spectra) {
    const int width = job.frame.width / 2 + 1;
    float2 *line = spectra + ((int64_t)blockIdx.y * job.frame.height + blockIdx.x) * width;
    for (int x = threadIdx.x; x < width; x += THREADS) {
        const float response = phase_response(&job, blockIdx.x, x);
        line[x] = {line[x].x * response, line[x].y * response};
    }
}

__global__ void __launch_bounds__(THREADS)
    crop_frames(const __grid_constant__ PhaseJob job, int first_view, const float *__restrict__ frames) {
    const PhaseFrame &frame = job.frame;
    const float *from =
        frames + ((int64_t)blockIdx.y * frame.height + frame.margin + blockIdx.x) * frame.width + frame.margin;
    float *to = line_of(&job.out, job.rows.first + blockIdx.x, first_view + blockIdx.y);
#pragma unroll 4
    for (int x = threadIdx.x; x < job.columns; x += THREADS) to[x] = from[x];
}

} // namespace

void prepare_phase(CudaDevice *device, const Workload *workload, Arena *arena) {
    const PhaseFrame &frame = workload->phase_frame;
    if (frame.height == 0) return;
    const int64_t pixels = (int64_t)frame.height * frame.width,
                  frequencies = (int64_t)frame.height * (frame.width / 2 + 1);
    PhaseBuffers &buffers = device->phase;
    buffers.batch = clamp_int((int)(3 * MEBIBYTE / pixels), 1, min_int(device->plan->selection.views, 64));
    buffers.frames = static_cast<float *>(arena_take(arena, buffers.batch * pixels * sizeof(float)));
    buffers.spectra = static_cast<float2 *>(arena_take(arena, buffers.batch * frequencies * sizeof(float2)));
}

bool run_phase(Device *base, const PhaseJob *job, Error *error) {
    CudaDevice *device = cuda_of(base);
    PhaseBuffers &buffers = device->phase;
    const int height = job->frame.height, width = job->frame.width;
    const cudaStream_t stream = device->stream();
    for (int view = 0; view < job->views; view += buffers.batch) {
        pad_frames<<<dim3(height, buffers.batch), THREADS, 0, stream>>>(*job, view, buffers.frames);
        KERNEL_TRY("pad_frames");
        if (!fft_run(device, &buffers.forward, CUFFT_R2C, height, width, buffers.batch, buffers.frames, buffers.spectra,
                     0, error))
            return false;
        damp_spectra<<<dim3(height, buffers.batch), THREADS, 0, stream>>>(*job, buffers.spectra);
        KERNEL_TRY("damp_spectra");
        if (!fft_run(device, &buffers.inverse, CUFFT_C2R, height, width, buffers.batch, buffers.spectra, buffers.frames,
                     0, error))
            return false;
        crop_frames<<<dim3(span_length(job->rows), min_int(buffers.batch, job->views - view)), THREADS, 0, stream>>>(
            *job, view, buffers.frames);
        KERNEL_TRY("crop_frames");
    }
    return true;
}
