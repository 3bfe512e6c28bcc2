/* What a denoiser is. denoisers.c lists them.
 *
 * Slices go in, a slab at a time, and come out reach[2] slices later, exactly as they would from the whole volume. */
#pragma once

#include "backend/arena.h"
#include "params/settings.h"

typedef struct Denoiser Denoiser;

typedef struct {
    Rectangle area;
    Circle mask;
    Span volume; /* all that is being denoised; its end is INT_MAX until it is known */
    Span fresh;  /* at most a slab. Those of its slices that are in the volume have just been put into `noisy` */
    Span wanted; /* the slices to give out: a part of `fresh`, less the reach. May be empty */
} DenoiseJob;

/* The largest job: a slab of width x height pixels, in a volume of `slices`. */
typedef struct {
    int slab, width, height, slices;
} DenoiseSize;

typedef struct {
    size_t state_bytes;
    /* Sets `reach` and `rim`, and makes its tables in `heap`. */
    bool (*create)(Denoiser *self, Heap *heap, Error *error);
    /* Takes device memory, `noisy` among it. `self` and its state are then one worker's own copy. */
    void (*reserve)(Denoiser *self, const DenoiseSize *size, Arena *arena);
    bool (*run)(Denoiser *self, Device *device, const DenoiseJob *job, Planes *result, Error *error);
} DenoiserKind;

struct Denoiser {
    const DenoiserKind *kind; /* NULL for none */
    const DenoiseSettings *settings;
    double weight; /* as given or found; NAN until it is known */
    bool one_slice;
    int reach[3]; /* the pixels along x, y and z that a voxel depends on, on each side */
    int rim;      /* how far it reads beyond the mask */
    Planes noisy; /* the method writes its slices here */
    void *state;  /* `state_bytes`, zeroed */
};
