/* Paganin's filter, one view per thread, transformed in place. */
#include <string.h>

#include "cpu/primitives.h"

static int64_t spectrum_width(const PhaseFrame *frame) {
    return frame->width / 2 + 1;
}

static int64_t thread_bytes(const PhaseFrame *frame) {
    return frame->height * spectrum_width(frame) * (int64_t)sizeof(fftwf_complex);
}

int64_t cpu_phase_scratch(const Device *device, const PhaseJob *job) {
    return scratch_for_threads(device, thread_bytes(&job->frame));
}

typedef struct {
    const FftPair *fft;
    const PhaseJob *job;
} Views;

static bool filter_view(void *context, int view, int thread, Error *error) {
    (void)error;
    const FftPair *fft = ((const Views *)context)->fft;
    const PhaseJob job = *((const Views *)context)->job;
    const int64_t frequencies = spectrum_width(&job.frame), pitch = 2 * frequencies;
    float *pixels = scratch_of_thread(job.scratch, thread_bytes(&job.frame), thread);
    fftwf_complex *spectrum = (fftwf_complex *)pixels;
    for (int y = 0; y < job.frame.height; y++)
        for (int x = 0; x < job.frame.width; x++) pixels[y * pitch + x] = phase_padded_pixel(&job, view, y, x);
    fftwf_execute_dft_r2c(fft->forward, pixels, spectrum);
    for (int y = 0; y < job.frame.height; y++)
        for (int x = 0; x < frequencies; x++) {
            const float response = phase_response(&job, y, x);
            spectrum[y * frequencies + x][0] *= response;
            spectrum[y * frequencies + x][1] *= response;
        }
    fftwf_execute_dft_c2r(fft->inverse, spectrum, pixels);
    for (int row = job.rows.first; row < job.rows.end; row++)
        memcpy(line_of(&job.out, row, view),
               pixels + (row - job.rows.first + job.frame.margin) * pitch + job.frame.margin,
               (size_t)job.columns * sizeof(float));
    return true;
}

bool cpu_phase(Device *device, const PhaseJob *job, Error *error) {
    FftPair *fft = &cpu_of(device)->phase_fft;
    fft_pair_plan(fft, job->frame.height, job->frame.width, job->scratch, job->scratch);
    return pool_run(device->pool, job->views, filter_view, &(Views){fft, job}, error);
}
