#include "pipeline/denoise.h"

#include <stdlib.h>

/* TV relies on zeros outside the circle and the window, which it never writes. */
static Planes take_zeros(Arena *arena, int capacity, int fields, int height, int pitch) {
    const int64_t plane = (int64_t)fields * height * pitch;
    return (Planes){arena_zeros(arena, capacity * plane * (int64_t)sizeof(float)), plane, pitch, capacity, 0};
}

void denoiser_create(Denoiser *denoiser, const Plan *plan, int slab, int width, int height, Arena *arena) {
    const DenoiseMethod method = plan->settings.denoise.method;
    const int lag = plan_denoise_reach(plan, 2), pitch = round_up(width, width < 512 ? 4 : 32);
    const int held = min_int(slab + (method == DENOISE_GAUSSIAN ? 2 * lag : lag), plan->selection.slices);
    *denoiser = (Denoiser){.device = arena->device, .plan = plan, .lag = lag};
    if (method == DENOISE_TV) {
        denoiser->noisy = take_zeros(arena, held, 1, height, pitch);
        for (int i = 0; i < 2; i++) denoiser->work[i] = take_zeros(arena, slab, TV_STATE_FIELDS, height, pitch);
        denoiser->carries = take_zeros(arena, lag + 1, TV_CARRY_FIELDS, height, pitch);
        return;
    }
    denoiser->noisy = arena_planes(arena, held, height, pitch);
    if (method != DENOISE_GAUSSIAN) return;
    for (int i = 0; i < 2; i++) denoiser->work[i] = arena_planes(arena, slab, height, pitch);
    for (int axis = 0; axis < 3; axis++) denoiser->taps[axis] = arena_taps(arena, &plan->gaussian[axis]);
}

bool denoiser_start(Denoiser *denoiser, Error *error) {
    if (!denoiser->carries.base) return true;
    denoiser->steps = allocate(denoiser->lag, sizeof(TvStep), error);
    denoiser->carry_of_pass = allocate(denoiser->lag, sizeof(int), error);
    if (!denoiser->steps || !denoiser->carry_of_pass) return false;
    plan_tv_steps(denoiser->plan, denoiser->steps);
    for (int pass = 0; pass < denoiser->lag; pass++) denoiser->carry_of_pass[pass] = pass;
    denoiser->spare_carry = denoiser->lag;
    return true;
}

void denoiser_destroy(Denoiser *denoiser) {
    free(denoiser->steps);
    free(denoiser->carry_of_pass);
    *denoiser = (Denoiser){0};
}

/* Pass n sees the front n slices back. Slot i of its input is slice fresh.first - n + i. */
static bool run_tv_pass(Denoiser *denoiser, int pass, Window window, Span volume, Span fresh, Error *error) {
    const Span seen = {fresh.first - pass, fresh.end - pass};
    const Span slices = {max_int(seen.first, volume.first), min_int(seen.end, volume.end)};
    const bool ends = seen.first <= volume.end && volume.end < seen.end;
    if (slices.first >= slices.end && !ends) return true;
    const int slot = slices.first - seen.first, carry = denoiser->carry_of_pass[pass];
    const TvJob job = {denoiser->noisy,
                       line_of(&denoiser->work[pass % 2], slot, 0),
                       line_of(&denoiser->carries, carry, 0),
                       line_of(&denoiser->work[1 - pass % 2], slot, 0),
                       line_of(&denoiser->carries, denoiser->spare_carry, 0),
                       slices,
                       slices.first == volume.first,
                       ends,
                       window,
                       denoiser->plan->geometry.mask,
                       denoiser->steps[pass]};
    denoiser->carry_of_pass[pass] = denoiser->spare_carry;
    denoiser->spare_carry = carry;
    return denoiser->device->backend->tv_pass(denoiser->device, &job, error);
}

static bool advance_tv(Denoiser *denoiser, Window window, Span volume, Span fresh, Planes *result, Error *error) {
    TvSeedJob seed = {
        {{fresh.first, min_int(fresh.end, volume.end)}, span_length(window.y), span_length(window.x), NULL},
        denoiser->noisy,
        denoiser->work[0]};
    seed.states.origin = fresh.first;
    if (fresh.first < volume.end && !denoiser->device->backend->tv_seed(denoiser->device, &seed, error)) return false;
    for (int pass = 0; pass < denoiser->lag; pass++)
        if (!run_tv_pass(denoiser, pass, window, volume, fresh, error)) return false;
    *result = denoiser->work[denoiser->lag % 2];
    result->origin = fresh.first - denoiser->lag;
    return true;
}

static bool advance_gaussian(Denoiser *denoiser, Window window, Span volume, Span wanted, Planes *result,
                             Error *error) {
    const Extent extent = {wanted, span_length(window.y), span_length(window.x), NULL};
    const Span held[3] = {
        {0, extent.columns}, {0, extent.lines}, {volume.first, min_int(wanted.end + denoiser->lag, volume.end)}};
    *result = denoiser->noisy;
    for (int axis = AXIS_PLANES; axis >= AXIS_COLUMNS && wanted.first < wanted.end; axis--) {
        const BlurJob job = {extent,
                             *result,
                             denoiser->work[axis % 2],
                             (Axis)axis,
                             held[axis],
                             denoiser->taps[axis],
                             denoiser->plan->gaussian[axis].radius,
                             *result,
                             1,
                             0};
        if (!denoiser->device->backend->blur(denoiser->device, &job, error)) return false;
        *result = job.out;
    }
    return true;
}

bool denoiser_advance(Denoiser *denoiser, Window window, Span volume, Span fresh, Span wanted, Planes *result,
                      Error *error) {
    const DenoiseMethod method = denoiser->plan->settings.denoise.method;
    Device *device = denoiser->device;
    *result = denoiser->noisy;
    if (method == DENOISE_NONE) return true;
    return device->backend->enter(device, STAGE_DENOISE, error) &&
           (method == DENOISE_TV ? advance_tv(denoiser, window, volume, fresh, result, error)
                                 : advance_gaussian(denoiser, window, volume, wanted, result, error)) &&
           device->backend->enter(device, STAGE_NONE, error);
}
