/* Paganin's phase retrieval: each view is filtered by 1 / (1 + pi lambda D delta/beta f^2), a block of rows at a time.
 */
#include <fftw3.h>

#include "base/fft_length.h"
#include "operators/correction.h"

typedef struct {
    double strength; /* pi lambda D delta/beta, in square pixels */
    PhaseJob job;    /* a worker's, without its rows */
} State;

/* The last rows of the kernel's reach, over which it fades out. */
enum { FADING_ROWS = 8 };

static bool is_wanted(const Input *input) {
    return input->settings->phase.method == PHASE_PAGANIN;
}

/* Along one axis the kernel decays as exp(-|y| / decay), with decay = sqrt(strength) / (2 pi). Nine of those leave
 * 1e-4 of it outside; sixteen pixels more cover the ripple of a kernel that is narrower than a pixel. */
static bool create(Correction *self, Heap *heap, Error *error) {
    (void)heap;
    const Input *input = self->input;
    const PhaseSettings *phase = &input->settings->phase;
    const bool by_material = isnan(phase->length_um);
    const char *missing = by_material && !(input->energy_kev > 0)                ? "energy_kev"
                          : by_material && !(input->propagation_distance_mm > 0) ? "propagation_distance_mm"
                          : !(input->pixel_size_um > 0)                          ? "pixel_size_um"
                                                                                 : NULL;
    if (missing)
        return FAIL(error, STATUS_USAGE, "phase.method = paganin needs geometry.%s, which %s does not state; set it",
                    missing, input->settings->input.path);
    const double wavelength_um = 1.239841984e-3 / input->energy_kev,
                 pixel_um = input->pixel_size_um * input->selection.binning;
    /* Fresnel's scaling theorem: a cone has a parallel beam's fringes at the distance over the magnification. */
    const double magnification = given_or(1 + input->propagation_distance_mm / input->source_distance_mm, 1),
                 distance_mm = input->propagation_distance_mm / magnification;
    const double squared_length = by_material ? M_PI * wavelength_um * distance_mm * 1e3 * phase->delta_beta
                                              : phase->length_um * phase->length_um;
    const double strength = squared_length / (pixel_um * pixel_um);
    const double decay = sqrt(strength) / (2 * M_PI);
    if (!(decay <= 2000))
        return FAIL(error, STATUS_USAGE, "Paganin's filter would blur over %.3g pixels; check %s and pixel size", decay,
                    by_material ? "phase.delta_beta and the units of the energy, distance"
                                : "the units of phase.length_um");
    ((State *)self->state)->strength = strength;
    self->reach = (int)ceil(9 * decay) + 16;
    return true;
}

/* A block as tall as its two margins transforms each row twice. With memory to spare, it then grows to fill its FFT. */
static int block_height(const Correction *self, double memory_share) {
    const int margins = 2 * self->reach, height = max_int(margins, 64);
    const int chosen = memory_share < 1 ? (int)(memory_share * height) : fast_fft_length(height + margins) - margins;
    return clamp_int(chosen, 1, self->out.rows);
}

/* Cuts a kernel off after `reach`, and scales it to the given sum. It is even, and `kernel` is its half from 0 on. */
static void cut_kernel(double *kernel, int count, int reach, double wanted_sum) {
    double sum = -kernel[0];
    for (int n = 0; n < count; n++) {
        const int left = reach + 1 - n;
        if (left < FADING_ROWS) kernel[n] *= left > 0 ? 0.5 - 0.5 * cos(M_PI * left / FADING_ROWS) : 0;
        sum += 2 * kernel[n];
    }
    for (int n = 0; n < count; n++) kernel[n] *= wanted_sum / sum;
}

/* The formula's own kernel has a faint tail with no end, by which bright rows outside a block would count behind a
 * dense body. So for each frequency across the columns, the kernel down the rows is found at a length that no block
 * decides, cut off at the margin, and transformed at the frame's height. Blocks of any height then apply the same
 * kernel. */
static float *make_response(double strength, PhaseFrame frame, Arena *arena) {
    const int width = frame.width / 2 + 1, height = frame.height / 2 + 1, fine = fast_fft_length(4 * frame.margin) + 1;
    const int count = max_int(fine, height);
    float *response = arena_state(arena, NULL, (size_t)height * (size_t)width * sizeof *response);
    double *line = arena_state(arena, NULL, (size_t)count * sizeof *line);
    if (!line || arena->measuring) return response;
    fftw_plan to_kernel = fftw_plan_r2r_1d(fine, line, line, FFTW_REDFT00, FFTW_ESTIMATE | FFTW_UNALIGNED),
              to_response = fftw_plan_r2r_1d(height, line, line, FFTW_REDFT00, FFTW_ESTIMATE | FFTW_UNALIGNED);
    for (int x = 0; x < width; x++) {
        const double across = 1 + strength * pow((double)x / frame.width, 2);
        for (int y = 0; y < fine; y++) line[y] = 1 / (across + strength * pow(0.5 * y / (fine - 1), 2));
        fftw_execute(to_kernel);
        cut_kernel(line, count, frame.margin, 1 / across / frame.height / frame.width);
        fftw_execute(to_response);
        for (int64_t y = 0; y < height; y++) response[y * width + x] = (float)line[y];
    }
    fftw_destroy_plan(to_kernel);
    fftw_destroy_plan(to_response);
    return response;
}

static void reserve(Correction *self, Arena *arena) {
    State *state = self->state;
    const PhaseFrame frame = {.height = fast_fft_length(self->batch + 2 * self->reach),
                              .width = fast_fft_length(self->in.columns + 2 * self->reach),
                              .margin = self->reach};
    const int64_t response_bytes = (int64_t)sizeof(float) * (frame.height / 2 + 1) * (frame.width / 2 + 1);
    PhaseJob *job = &state->job;
    *job = (PhaseJob){.views = self->input->selection.views, .columns = self->in.columns, .frame = frame};
    job->response = arena_copy(arena, make_response(state->strength, frame, arena), response_bytes);
    job->scratch = arena_take(arena, arena->device->backend->phase_scratch(arena->device, job));
}

static bool run(const Correction *self, Device *device, const CorrectionJob *job, Error *error) {
    PhaseJob own = ((const State *)self->state)->job;
    own.in = job->in;
    own.out = job->out;
    own.rows = job->extent.planes;
    own.held_rows = job->held;
    return device->backend->phase(device, &own, error);
}

const CorrectionKind PAGANIN = {.stage = "phase",
                                .revision = 1,
                                .needs_transmission = true,
                                .state_bytes = sizeof(State),
                                .is_wanted = is_wanted,
                                .create = create,
                                .block_height = block_height,
                                .reserve = reserve,
                                .run = run};
