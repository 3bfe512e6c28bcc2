/* denoise.method = tv. primitives/tv.h has the formulas; this chooses the steps and keeps the slices in progress. */
#include "operators/denoiser.h"

/* Each pass lags one slice behind the one before, so the reach is the number of passes. */
typedef struct {
    TvStep *steps; /* per pass */
    Planes states[2], carries;
    void *scratch;
} State;

/* tau sigma |grad|^2 = 1 throughout, and tau shrinks by theta = 1/sqrt(1 + 2 gamma tau), with gamma at most the data
 * term's convexity of 1. Neither has a unit, so convergence does not depend on the scale of the values. Pass 0 has
 * no primal update. */
static bool create(Denoiser *self, Heap *heap, Error *error) {
    State *state = self->state;
    const DenoiseSettings *settings = self->settings;
    for (int axis = 0; axis < 3; axis++) self->reach[axis] = settings->tv_iterations + 1;
    TvStep *steps = state->steps = heap_allocate(heap, settings->tv_iterations + 1, sizeof *steps, error);
    if (!steps) return false;
    const double gamma = 0.5, weight = self->weight;
    double squared_norm = 0;
    for (int axis = 0; axis < (self->one_slice ? 2 : 3); axis++)
        squared_norm += 4 / (settings->spacing[axis] * settings->spacing[axis]);
    double tau = 1, pull = 0, theta = 0;
    for (int pass = 0; pass <= settings->tv_iterations; pass++) {
        steps[pass] = (TvStep){.pull = (float)pull, .theta = (float)theta};
        for (int axis = 0; axis < 3; axis++) {
            steps[pass].divergence[axis] = (float)fmin(weight / settings->spacing[axis], 1e30);
            steps[pass].gradient[axis] = (float)fmin(1 / (tau * squared_norm * weight * settings->spacing[axis]), 1e15);
        }
        pull = tau / (1 + tau);
        theta = 1 / sqrt(1 + 2 * gamma * tau);
        tau *= theta;
    }
    return true;
}

/* A pass relies on zeros outside the mask and the area, which it never writes. */
static Planes take_zeros(Arena *arena, int capacity, int fields, const DenoiseSize *size) {
    return arena_zeroed_planes(arena, capacity, fields * size->height, slice_pitch(size->width));
}

static void reserve(Denoiser *self, const DenoiseSize *size, Arena *arena) {
    State *state = self->state;
    const int passes = self->reach[2];
    self->noisy = take_zeros(arena, min_int(size->slab + passes, size->slices), 1, size);
    for (int i = 0; i < 2; i++) state->states[i] = take_zeros(arena, size->slab, TV_STATE_FIELDS, size);
    state->carries = take_zeros(arena, passes + tv_spare_carries(passes), TV_CARRY_FIELDS, size);
    state->scratch =
        arena_take(arena, arena->device->backend->tv_scratch(arena->device, &(TvJob){.noisy = self->noisy}));
}

static bool run(Denoiser *self, Device *device, const DenoiseJob *job, Planes *result, Error *error) {
    State *state = self->state;
    const int passes = self->reach[2];
    const TvJob own = {.noisy = self->noisy,
                       .fresh = job->fresh,
                       .volume = job->volume,
                       .passes = passes,
                       .steps = state->steps,
                       .states = {state->states[0].base, state->states[1].base},
                       .carries = state->carries,
                       .area = job->area,
                       .circle = job->mask,
                       .scratch = state->scratch};
    /* The ring turns, so that the new carries are the next slab's old ones. */
    state->carries.origin = (state->carries.origin - passes) % state->carries.capacity;
    *result = state->states[0];
    result->origin = job->fresh.first - passes;
    return device->backend->tv_passes(device, &own, error);
}

const DenoiserKind TOTAL_VARIATION = {.state_bytes = sizeof(State), .create = create, .reserve = reserve, .run = run};
