/* The unsharp mask, (1 + a) I - a Gaussian(I), which gives back some of the sharpness that phase retrieval takes. */
#include "operators/correction.h"
#include "operators/taps.h"

typedef struct {
    Taps taps;
    Planes blurred; /* down the rows only */
} State;

static bool is_wanted(const Input *input) {
    return input->settings->phase.unsharp_sigma_px > 0 && input->settings->phase.unsharp_amount > 0;
}

static bool create(Correction *self, Heap *heap, Error *error) {
    State *state = self->state;
    if (!taps_gaussian(self->input->settings->phase.unsharp_sigma_px, 1e-4, &state->taps, heap, error)) return false;
    self->reach = state->taps.radius;
    return true;
}

static void reserve(Correction *self, Arena *arena) {
    State *state = self->state;
    state->blurred = arena_planes(arena, self->batch, self->input->selection.views, self->in.columns);
    taps_reserve(&state->taps, arena);
}

static bool run(const Correction *self, Device *device, const CorrectionJob *job, Error *error) {
    const State *state = self->state;
    const float amount = (float)self->input->settings->phase.unsharp_amount;
    const BlurJob down = {.extent = job->extent,
                          .in = job->in,
                          .out = state->blurred,
                          .axis = ALONG_PLANES,
                          .held = job->held,
                          .taps = state->taps.values,
                          .radius = state->taps.radius,
                          .blur_gain = 1};
    const BlurJob across = {.extent = job->extent,
                            .in = state->blurred,
                            .out = job->out,
                            .axis = ALONG_COLUMNS,
                            .held = {0, job->extent.columns},
                            .taps = state->taps.values,
                            .radius = state->taps.radius,
                            .original = job->in,
                            .blur_gain = -amount,
                            .original_gain = 1 + amount};
    return device->backend->blur(device, &down, error) && device->backend->blur(device, &across, error);
}

const CorrectionKind UNSHARP_MASK = {.stage = "unsharp",
                                     .needs_transmission = true,
                                     .state_bytes = sizeof(State),
                                     .is_wanted = is_wanted,
                                     .create = create,
                                     .reserve = reserve,
                                     .run = run};
