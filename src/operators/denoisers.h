/* The table of denoisers. */
#pragma once

#include "operators/denoiser.h"

/* Completes a denoiser whose `settings`, `weight` and `one_slice` are set. */
bool denoiser_create(Denoiser *denoiser, Heap *heap, Error *error) MUST_CHECK;

/* One worker's copy. Without a kind it has only `noisy`. */
Denoiser denoiser_reserve(const Denoiser *shared, const DenoiseSize *size, Arena *arena);
