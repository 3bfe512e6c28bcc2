/* Paganin's filter, one view per thread, transformed in place. */
#include <string.h>

#include "cpu/device.h"

static int64_t spectrum_width(const PhaseFrame *frame) {
    return frame->width / 2 + 1;
}

void cpu_prepare_phase(CpuDevice *device, const Workload *workload, Arena *arena) {
    const PhaseFrame *frame = &workload->phase_frame;
    if (frame->height == 0) return;
    device->phase_scratch =
        cpu_take_scratch(device, frame->height * spectrum_width(frame) * (int64_t)sizeof(fftwf_complex), arena);
    void *memory = device->phase_scratch.base;
    if (!memory) return;
    device->phase_forward = fftwf_plan_dft_r2c_2d(frame->height, frame->width, memory, memory, FFTW_ESTIMATE);
    device->phase_inverse = fftwf_plan_dft_c2r_2d(frame->height, frame->width, memory, memory, FFTW_ESTIMATE);
}

typedef struct {
    const CpuDevice *device;
    const PhaseJob *job;
} Views;

static bool filter_view(void *context, int view, int thread, Error *error) {
    (void)error;
    const CpuDevice *device = ((const Views *)context)->device;
    const PhaseJob job = *((const Views *)context)->job;
    const int64_t frequencies = spectrum_width(&job.frame), pitch = 2 * frequencies;
    float *pixels = scratch_of(&device->phase_scratch, thread);
    fftwf_complex *spectrum = (fftwf_complex *)pixels;
    for (int y = 0; y < job.frame.height; y++)
        for (int x = 0; x < job.frame.width; x++) pixels[y * pitch + x] = phase_padded_pixel(&job, view, y, x);
    fftwf_execute_dft_r2c(device->phase_forward, pixels, spectrum);
    for (int y = 0; y < job.frame.height; y++)
        for (int x = 0; x < frequencies; x++) {
            const float response = phase_response(&job, y, x);
            spectrum[y * frequencies + x][0] *= response;
            spectrum[y * frequencies + x][1] *= response;
        }
    fftwf_execute_dft_c2r(device->phase_inverse, spectrum, pixels);
    for (int row = job.rows.first; row < job.rows.end; row++)
        memcpy(line_of(&job.out, row, view),
               pixels + (row - job.rows.first + job.frame.margin) * pitch + job.frame.margin,
               (size_t)job.columns * sizeof(float));
    return true;
}

bool cpu_phase(Device *device, const PhaseJob *job, Error *error) {
    Views views = {cpu_of(device), job};
    return pool_run(cpu_of(device)->pool, job->views, filter_view, &views, error);
}
