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

// The scratch space holds the spectra of a batch of views, and then their frames.
int batch_views(const PhaseJob *job) {
    return clamp_int((int)(3 * MEBIBYTE / ((int64_t)job->frame.height * job->frame.width)), 1, min_int(job->views, 64));
}

int64_t spectra_bytes(const PhaseJob *job) {
    return round_up_int64(sizeof(float2) * batch_views(job) * job->frame.height * (job->frame.width / 2 + 1), 256);
}

} // namespace

int64_t cuda_phase_scratch(const Device *, const PhaseJob *job) {
    return spectra_bytes(job) + sizeof(float) * batch_views(job) * job->frame.height * job->frame.width;
}

bool cuda_phase(Device *base, const PhaseJob *job, Error *error) {
    CudaDevice *device = cuda_of(base);
    const int batch = batch_views(job);
    float2 *spectra = static_cast<float2 *>(job->scratch);
    float *frames = reinterpret_cast<float *>(static_cast<char *>(job->scratch) + spectra_bytes(job));
    const int height = job->frame.height, width = job->frame.width;
    const cudaStream_t stream = device->stream();
    for (int view = 0; view < job->views; view += batch) {
        pad_frames<<<dim3(height, batch), THREADS, 0, stream>>>(*job, view, frames);
        KERNEL_TRY("pad_frames");
        if (!fft_run(device, &device->phase_forward, CUFFT_R2C, height, width, batch, frames, spectra, 0, error))
            return false;
        damp_spectra<<<dim3(height, batch), THREADS, 0, stream>>>(*job, spectra);
        KERNEL_TRY("damp_spectra");
        if (!fft_run(device, &device->phase_inverse, CUFFT_C2R, height, width, batch, spectra, frames, 0, error))
            return false;
        crop_frames<<<dim3(span_length(job->rows), min_int(batch, job->views - view)), THREADS, 0, stream>>>(*job, view,
                                                                                                             frames);
        KERNEL_TRY("crop_frames");
    }
    return true;
}
