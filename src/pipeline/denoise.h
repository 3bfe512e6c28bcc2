/* Denoising as a front that moves up the volume: slices go in, and come out `lag` slices later exactly as they would
 * from the whole volume. */
#ifndef RECON_PIPELINE_DENOISE_H
#define RECON_PIPELINE_DENOISE_H

#include "backend/arena.h"

typedef struct {
    Device *device;
    const Plan *plan;
    int lag;
    Planes noisy;   /* backprojection writes here */
    Planes work[2]; /* TV's states, or the Gaussian's partial results */
    const float *taps[3];
    /* A carry for each pass of TV and a spare. A pass writes the spare, and its old carry becomes the next spare. */
    Planes carries;
    int *carry_of_pass, spare_carry;
    TvStep *steps;
} Denoiser;

/* For windows up to this size. With no denoising the front has no lag, and passes its slices through. */
void denoiser_create(Denoiser *denoiser, const Plan *plan, int slab, int width, int height, Arena *arena);

/* Before the first slice, and not while measuring. */
bool denoiser_start(Denoiser *denoiser, Error *error) MUST_CHECK;
void denoiser_destroy(Denoiser *denoiser);

/* Moves the front over `fresh`, at most a slab, whose slices up to volume.end are in `noisy`. `volume` is what is being
 * denoised; its end is INT_MAX until it is known. Afterwards `result` holds `wanted`, a part of fresh - lag. */
bool denoiser_advance(Denoiser *denoiser, Window window, Span volume, Span fresh, Span wanted, Planes *result,
                      Error *error) MUST_CHECK;

#endif
