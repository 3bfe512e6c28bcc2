/* Paganin's phase retrieval: each view is filtered by 1 / (1 + pi lambda D delta/beta f^2), a block of rows at a time.
 */
#include "base/fft_length.h"
#include "operators/correction.h"

/* The state is a PhaseJob, without its rows and buffers. */

static bool is_wanted(const Input *input) {
    return input->settings->phase.method == PHASE_PAGANIN;
}

/* Along one axis the kernel decays as exp(-|y| / decay), with decay = sqrt(strength) / (2 pi). Nine of those leave
 * 1e-4 of it outside; sixteen pixels more cover the ripple of a kernel that is narrower than a pixel. */
static bool create(Correction *self, Heap *heap, Error *error) {
    (void)heap;
    const Input *input = self->input;
    const char *missing = !(input->energy_kev > 0)                ? "energy_kev"
                          : !(input->propagation_distance_mm > 0) ? "propagation_distance_mm"
                          : !(input->pixel_size_um > 0)           ? "pixel_size_um"
                                                                  : NULL;
    if (missing)
        return FAIL(error, STATUS_USAGE, "phase.method = paganin needs geometry.%s, which %s does not state; set it",
                    missing, input->settings->input.path);
    const double wavelength_um = 1.239841984e-3 / input->energy_kev,
                 pixel_um = input->pixel_size_um * input->selection.binning;
    const double strength = M_PI * wavelength_um * input->propagation_distance_mm * 1e3 *
                            input->settings->phase.delta_beta / (pixel_um * pixel_um);
    const double decay = sqrt(strength) / (2 * M_PI);
    if (!(decay <= 2000))
        return FAIL(error, STATUS_USAGE,
                    "Paganin's filter would blur over %.3g pixels; check phase.delta_beta and the units of the energy, "
                    "distance and pixel size",
                    decay);
    *(PhaseJob *)self->state =
        (PhaseJob){.views = input->selection.views, .columns = self->in.columns, .strength = (float)strength};
    self->reach = (int)ceil(9 * decay) + 16;
    return true;
}

/* A block as tall as its two margins transforms each row twice. With memory to spare, it then grows to fill its FFT. */
static int block_height(const Correction *self, double memory_share) {
    const int margins = 2 * self->reach, height = max_int(margins, 64);
    const int chosen = memory_share < 1 ? (int)(memory_share * height) : fast_fft_length(height + margins) - margins;
    return clamp_int(chosen, 1, self->out.rows);
}

static void reserve(Correction *self, Arena *arena) {
    PhaseJob *job = self->state;
    job->frame = (PhaseFrame){.height = fast_fft_length(self->batch + 2 * self->reach),
                              .width = fast_fft_length(job->columns + 2 * self->reach),
                              .margin = self->reach};
    job->scratch = arena_take(arena, arena->device->backend->phase_scratch(arena->device, job));
}

static bool run(const Correction *self, Device *device, const CorrectionJob *job, Error *error) {
    PhaseJob own = *(const PhaseJob *)self->state;
    own.in = job->in;
    own.out = job->out;
    own.rows = job->extent.planes;
    own.held_rows = job->held;
    return device->backend->phase(device, &own, error);
}

const CorrectionKind PAGANIN = {.stage = "phase",
                                .revision = 1,
                                .needs_transmission = true,
                                .state_bytes = sizeof(PhaseJob),
                                .is_wanted = is_wanted,
                                .create = create,
                                .block_height = block_height,
                                .reserve = reserve,
                                .run = run};
