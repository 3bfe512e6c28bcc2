#include "operators/rings/mean.h"

#include "operators/rings/harmonics.h"

typedef struct {
    Harmonics mean;
    Planes profiles;
} State;

static bool is_wanted(const Input *input) {
    return input->settings->correction.rings == RINGS_MEAN || input->settings->correction.rings == RINGS_STRIPES;
}

static bool create(Correction *self, Heap *heap, Error *error) {
    State *state = self->state;
    return harmonics_create(&self->input->selection, 0, &state->mean, heap, error);
}

static void reserve(Correction *self, Arena *arena) {
    State *state = self->state;
    state->profiles = arena_planes(arena, self->batch, PROFILE_STRIPES + 1, self->in.columns);
    harmonics_reserve(&state->mean, arena);
}

static bool run(const Correction *self, Device *device, const CorrectionJob *job, Error *error) {
    const State *state = self->state;
    const RingJob own = ring_job(self, job->extent.planes, job->out, state->profiles);
    Planes stripes = state->profiles;
    stripes.base = line_of(&stripes, 0, PROFILE_STRIPES);
    return harmonics_analyse(&state->mean, device, job, state->profiles, error) &&
           apply_smooth_level(device, &own, error) && apply_mean_stripes(device, &own, error) &&
           harmonics_subtract(&state->mean, device, job, stripes, error);
}

static void fill_in(const Correction *self, Settings *resolved) {
    resolved->correction.rings_width_px = ring_window_width(self);
}

const CorrectionKind RINGS_BY_MEAN = {.stage = "rings",
                                      .state_bytes = sizeof(State),
                                      .is_wanted = is_wanted,
                                      .create = create,
                                      .reserve = reserve,
                                      .run = run,
                                      .fill_in = fill_in};
