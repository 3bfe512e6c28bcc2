#include "operators/total_variation.h"

#include "operators/denoiser.h"

/* Each pass lags one slice behind the one before, so the reach is the number of passes. */
typedef struct {
    TvStep *steps;    /* per pass */
    Planes states[2]; /* the passes read one and write the other, in turn */
    /* A carry for each pass and a spare. A pass writes the spare, and its old carry becomes the next spare. */
    Planes carries;
    int *carry_of_pass, spare_carry;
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
    state->carries = take_zeros(arena, passes + 1, TV_CARRY_FIELDS, size);
    state->scratch =
        arena_take(arena, arena->device->backend->tv_scratch(arena->device, &(TvJob){.noisy = self->noisy}));
    state->carry_of_pass = arena_state(arena, NULL, (size_t)passes * sizeof(int));
    for (int pass = 0; state->carry_of_pass && pass < passes; pass++) state->carry_of_pass[pass] = pass;
    state->spare_carry = passes;
}

/* Pass n is n slices behind the fresh ones: slot i of its input is slice fresh.first - n + i. */
static bool run_pass(Denoiser *self, Device *device, const DenoiseJob *job, int pass, Error *error) {
    State *state = self->state;
    const Span seen = {job->fresh.first - pass, job->fresh.end - pass}, volume = job->volume;
    const Span slices = {max_int(seen.first, volume.first), min_int(seen.end, volume.end)};
    const bool ends = seen.first <= volume.end && volume.end < seen.end;
    if (slices.first >= slices.end && !ends) return true;
    const int slot = slices.first - seen.first, carry = state->carry_of_pass[pass];
    const TvJob own = {.noisy = self->noisy,
                       .in = line_of(&state->states[pass % 2], slot, 0),
                       .carry_in = line_of(&state->carries, carry, 0),
                       .out = line_of(&state->states[1 - pass % 2], slot, 0),
                       .carry_out = line_of(&state->carries, state->spare_carry, 0),
                       .slices = slices,
                       .starts = slices.first == volume.first,
                       .ends = ends,
                       .area = job->area,
                       .circle = job->mask,
                       .step = state->steps[pass],
                       .scratch = state->scratch};
    state->carry_of_pass[pass] = state->spare_carry;
    state->spare_carry = carry;
    return device->backend->tv_pass(device, &own, error);
}

static bool run(Denoiser *self, Device *device, const DenoiseJob *job, Planes *result, Error *error) {
    const State *state = self->state;
    const int passes = self->reach[2];
    const Span arrived = {job->fresh.first, min_int(job->fresh.end, job->volume.end)};
    TvSeedJob seed = {
        .extent = {.planes = arrived, .lines = span_length(job->area.y), .columns = span_length(job->area.x)},
        .noisy = self->noisy,
        .states = state->states[0]};
    seed.states.origin = arrived.first;
    if (span_length(arrived) > 0 && !apply_tv_seed(device, &seed, error)) return false;
    for (int pass = 0; pass < passes; pass++)
        if (!run_pass(self, device, job, pass, error)) return false;
    *result = state->states[passes % 2];
    result->origin = job->fresh.first - passes;
    return true;
}

const DenoiserKind TOTAL_VARIATION = {.state_bytes = sizeof(State), .create = create, .reserve = reserve, .run = run};
