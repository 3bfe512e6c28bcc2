/* The ramp filter. Two views of one slice share a complex transform, as its real and imaginary parts. */
#include <string.h>

#include "cpu/primitives.h"

/* A thread has a spectrum and one result per lane. The padding keeps the lanes in different cache sets. */
static int64_t line_stride(const FilterJob *job) {
    return round_up(job->length, 8) + 8;
}

static int64_t thread_bytes(const FilterJob *job) {
    return (LANES + 1) * line_stride(job) * (int64_t)sizeof(fftwf_complex);
}

int64_t cpu_filter_scratch(const Device *device, const FilterJob *job) {
    return scratch_for_threads(device, thread_bytes(job));
}

/* Slots are the views in their own order. Each chunk of them costs a pass over the slices. A thin slab makes that
 * cheap, and may mean that memory is short. */
PackedViews cpu_reserve_views(const ViewTable *table, Arena *arena) {
    PackedViews packed = {.slots = table->views,
                          .chunk_slots = table->slices >= LANES ? MOST_CHUNK_VIEWS : MOST_CHUNK_VIEWS / 2,
                          .stride = table->bins + 2 * BIN_MARGIN,
                          .rays = table->rays,
                          .weights = table->weights,
                          .scale = table->scale};
    if (table->all_slots) packed.chunk_slots = round_up(packed.slots, 2);
    for (int view = 0; table->all_slots && view < table->views; view++) table->all_slots[view] = view;
    const int64_t held = min_int(round_up(packed.slots, 2), packed.chunk_slots);
    packed.values = arena_zeros(arena, held * packed.stride * LANES * (int64_t)sizeof(float));
    return packed;
}

static void load_view(const FilterJob *job, int sinogram, int view, fftwf_complex *line, int part) {
    if (view >= job->views) return;
    const float *pixels = line_of(&job->in, sinogram, view);
    const ViewWeight weight = job->out.weights[view];
    const Overlap overlap = job->overlap;
    const float factor = job->unpacked.base ? 1 : weight.weight;
    const int end = min_int(job->columns, job->first_column + job->length);
    for (int column = max_int(job->first_column, 0); column < end; column++)
        line[column - job->first_column][part] = factor * blended(&overlap, pixels[column], column, weight.center);
}

static void convolve_pair(const FilterJob *job, const FftPair *fft, fftwf_complex *line, fftwf_complex *spectrum) {
    const int length = job->length, last = job->columns - 1, bins = job->out.stride - 2 * BIN_MARGIN;
    const float firsts[2] = {line[0][0], line[0][1]}, lasts[2] = {line[last][0], line[last][1]};
    line[0][0] = line[0][1] = line[last][0] = line[last][1] = 0;

    fftwf_execute_dft(fft->forward, line, spectrum);
    const float *response = job->response, *ends = job->ends;
    for (int64_t i = 0; i < length; i++) {
        const float real = spectrum[i][0], imaginary = spectrum[i][1];
        spectrum[i][0] = real * response[2 * i] - imaginary * response[2 * i + 1];
        spectrum[i][1] = real * response[2 * i + 1] + imaginary * response[2 * i];
    }
    fftwf_execute_dft(fft->inverse, spectrum, line);
    for (int64_t bin = 0; bin < bins; bin++)
        for (int part = 0; part < 2; part++)
            line[bin][part] += firsts[part] * ends[2 * bin] + lasts[part] * ends[2 * bin + 1];
}

static void filter_pair(const FilterJob *job, const FftPair *fft, int sinogram, int view, fftwf_complex *line,
                        fftwf_complex *spectrum) {
    memset(line, 0, (size_t)job->length * sizeof *line);
    load_view(job, sinogram, view, line, 0);
    load_view(job, sinogram, view + 1, line, 1);
    if (job->response) convolve_pair(job, fft, line, spectrum);
    const float scale = job->unpacked.base ? 1 : job->out.scale;
    for (int bin = 0; bin < job->out.stride - 2 * BIN_MARGIN; bin++)
        for (int part = 0; part < 2; part++) line[bin][part] *= scale;
}

static void unpack_pair(const FilterJob *job, int sinogram, int view, fftwf_complex *line) {
    for (int part = 0; part < 2 && view + part < job->views; part++) {
        float *out = line_of(&job->unpacked, sinogram, view + part);
        for (int bin = 0; bin < job->out.stride - 2 * BIN_MARGIN; bin++) out[bin] = line[bin][part];
    }
}

typedef struct {
    const FilterJob *job;
    const FftPair *fft;
} Pairs;

/* Lanes beyond the job's sinograms keep older values, whose sums are not stored. */
static bool filter_lanes(void *context, int pair, int thread, Error *error) {
    (void)error;
    const Pairs *pairs = context;
    const FilterJob *job = pairs->job;
    const int64_t stride = line_stride(job), view_floats = (int64_t)job->out.stride * LANES;
    const int lanes = span_length(job->sinograms), bins = job->out.stride - 2 * BIN_MARGIN;
    fftwf_complex *spectrum = scratch_of_thread(job->scratch, thread_bytes(job), thread), *lines = spectrum + stride;
    for (int lane = 0; lane < lanes; lane++)
        filter_pair(job, pairs->fft, job->sinograms.first + lane, job->slots.first + 2 * pair, lines + lane * stride,
                    spectrum);
    for (int lane = 0; job->unpacked.base && lane < lanes; lane++)
        unpack_pair(job, job->sinograms.first + lane, job->slots.first + 2 * pair, lines + lane * stride);
    if (job->unpacked.base) return true;
    float *to = (float *)job->out.values + 2 * view_floats * pair + (int64_t)BIN_MARGIN * LANES;
    for (int bin = 0; bin < bins; bin++, to += LANES)
        for (int lane = 0; lane < lanes; lane++) {
            to[lane] = lines[lane * stride + bin][0];
            to[view_floats + lane] = lines[lane * stride + bin][1];
        }
    return true;
}

bool cpu_filter(Device *device, const FilterJob *job, Error *error) {
    FftPair *fft = &cpu_of(device)->filter_fft;
    fftwf_complex *spectrum = job->scratch;
    fft_pair_plan(fft, 1, job->length, spectrum + line_stride(job), spectrum);
    return pool_run(device->pool, divide_up(span_length(job->slots), 2), filter_lanes, &(Pairs){job, fft}, error);
}
