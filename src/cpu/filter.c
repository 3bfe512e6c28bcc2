/* The ramp filter. Two views of one slice share a complex transform, as its real and imaginary parts. */
#include <string.h>

#include "cpu/device.h"

/* A thread has a spectrum and one result per lane. The padding keeps the lanes in different cache sets. */
static int64_t line_stride(const Plan *plan) {
    return round_up(plan->filter.length, 8) + 8;
}

/* Each chunk of views costs a pass over the slices. A thin slab makes that cheap, and may mean that memory is short. */
void cpu_prepare_filter(CpuDevice *device, const Workload *workload, Arena *arena) {
    const Plan *plan = device->plan;
    device->chunk_views = workload->slab >= LANES ? MOST_CHUNK_VIEWS : MOST_CHUNK_VIEWS / 2;
    const int64_t views = min_int(round_up(plan->selection.views, 2), device->chunk_views);
    device->filtered =
        arena_zeros(arena, views * (plan->geometry.bins + 2 * BIN_MARGIN) * LANES * (int64_t)sizeof(float));
    device->filter_scratch =
        cpu_take_scratch(device, (LANES + 1) * line_stride(plan) * (int64_t)sizeof(fftwf_complex), arena);
    fftwf_complex *spectrum = (fftwf_complex *)device->filter_scratch.base;
    if (!spectrum) return;
    fftwf_complex *line = spectrum + line_stride(plan);
    device->filter_forward = fftwf_plan_dft_1d(plan->filter.length, line, spectrum, FFTW_FORWARD, FFTW_ESTIMATE);
    device->filter_inverse = fftwf_plan_dft_1d(plan->filter.length, spectrum, line, FFTW_BACKWARD, FFTW_ESTIMATE);
}

static void load_view(const Plan *plan, const float *sinogram, int view, fftwf_complex *line, int part) {
    if (view >= plan->selection.views) return;
    const int width = plan->selection.width;
    const ViewWeight weight = plan->geometry.weights[view];
    const Overlap overlap = plan->geometry.overlap;
    for (int column = 0; column < width; column++)
        line[column][part] =
            weight.weight * weighted_sample(&overlap, sinogram + (int64_t)view * width, column, weight.center);
}

static void filter_pair(const CpuDevice *device, const float *sinogram, int view, fftwf_complex *line,
                        fftwf_complex *spectrum) {
    const Plan *plan = device->plan;
    const int length = plan->filter.length, last = plan->selection.width - 1;
    memset(line, 0, (size_t)length * sizeof *line);
    load_view(plan, sinogram, view, line, 0);
    load_view(plan, sinogram, view + 1, line, 1);
    const float firsts[2] = {line[0][0], line[0][1]}, lasts[2] = {line[last][0], line[last][1]};
    line[0][0] = line[0][1] = line[last][0] = line[last][1] = 0;

    fftwf_execute_dft(device->filter_forward, line, spectrum);
    const float *response = plan->filter.response, *ends = plan->filter.ends, scale = plan->geometry.scale;
    for (int64_t i = 0; i < length; i++) {
        const float real = spectrum[i][0], imaginary = spectrum[i][1];
        spectrum[i][0] = real * response[2 * i] - imaginary * response[2 * i + 1];
        spectrum[i][1] = real * response[2 * i + 1] + imaginary * response[2 * i];
    }
    fftwf_execute_dft(device->filter_inverse, spectrum, line);
    for (int64_t bin = 0; bin < plan->geometry.bins; bin++)
        for (int part = 0; part < 2; part++)
            line[bin][part] =
                scale * (line[bin][part] + (firsts[part] * ends[2 * bin] + lasts[part] * ends[2 * bin + 1]));
}

/* Lanes beyond the chunk's slices keep older values, whose sums are not stored. */
static bool filter_lanes(void *context, int pair, int thread, Error *error) {
    (void)error;
    const Chunk *chunk = context;
    const Plan *plan = chunk->device->plan;
    const int64_t stride = line_stride(plan), view_floats = (int64_t)(plan->geometry.bins + 2 * BIN_MARGIN) * LANES;
    const int64_t sinogram_floats = (int64_t)plan->selection.views * plan->selection.width;
    const int lanes = span_length(chunk->slices);
    fftwf_complex *spectrum = scratch_of(&chunk->device->filter_scratch, thread), *lines = spectrum + stride;
    for (int lane = 0; lane < lanes; lane++) {
        const float *sinogram =
            chunk->job->sinograms + (chunk->slices.first - chunk->job->slices.first + lane) * sinogram_floats;
        filter_pair(chunk->device, sinogram, chunk->views.first + 2 * pair, lines + lane * stride, spectrum);
    }
    float *to = chunk->device->filtered + 2 * view_floats * pair + (int64_t)BIN_MARGIN * LANES;
    for (int bin = 0; bin < plan->geometry.bins; bin++, to += LANES)
        for (int lane = 0; lane < lanes; lane++) {
            to[lane] = lines[lane * stride + bin][0];
            to[view_floats + lane] = lines[lane * stride + bin][1];
        }
    return true;
}

bool cpu_filter_chunk(Chunk *chunk, Error *error) {
    return pool_run(chunk->device->pool, divide_up(span_length(chunk->views), 2), filter_lanes, chunk, error);
}
