#include "operators/denoisers.h"

extern const DenoiserKind TOTAL_VARIATION, GAUSSIAN;

static const DenoiserKind *const DENOISERS[] = {
    [DENOISE_NONE] = NULL, [DENOISE_TV] = &TOTAL_VARIATION, [DENOISE_GAUSSIAN] = &GAUSSIAN};

bool denoiser_create(Denoiser *denoiser, Heap *heap, Error *error) {
    denoiser->kind = DENOISERS[denoiser->settings->method];
    if (!denoiser->kind) return true;
    denoiser->state = heap_allocate(heap, 1, denoiser->kind->state_bytes, error);
    return denoiser->state && denoiser->kind->create(denoiser, heap, error);
}

Denoiser denoiser_reserve(const Denoiser *shared, const DenoiseSize *size, Arena *arena) {
    Denoiser own = *shared;
    if (own.kind) own.state = arena_state(arena, shared->state, own.kind->state_bytes);
    if (own.state)
        own.kind->reserve(&own, size, arena);
    else
        own.noisy = arena_planes(arena, size->slab, size->height, slice_pitch(size->width));
    return own;
}
