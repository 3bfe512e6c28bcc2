/* The buffers of one device. The same code first measures a layout and then allocates it, so the two cannot disagree.
 * A layout that repeats the last one gets the same buffers back, contents and all. */
#ifndef RECON_BACKEND_ARENA_H
#define RECON_BACKEND_ARENA_H

#include "backend/backend.h"

enum { MAX_BUFFERS = 96 };

struct Arena {
    Device *device;
    bool staging; /* host memory for copies, instead of the device's */
    Pool *pool;   /* touches new staging memory */
    bool measuring, failed;
    Error error; /* the first, when `failed` */
    int64_t bytes;
    int taken, held, pinned;
    struct {
        void *memory;
        int64_t bytes;
    } buffers[MAX_BUFFERS];
};

void arena_begin(Arena *arena, bool measuring);

/* Aligned, not cleared. NULL when measuring or after a failure, which arena_end() reports. */
void *arena_take(Arena *arena, int64_t bytes);

/* The same, holding a copy of host memory. */
void *arena_copy(Arena *arena, const void *values, int64_t bytes);
const float *arena_taps(Arena *arena, const Taps *taps);
void *arena_zeros(Arena *arena, int64_t bytes);

/* `capacity` planes of floats, with lines `pitch` apart. */
Planes arena_planes(Arena *arena, int capacity, int lines, int pitch);

/* Pins the staging memory taken so far. The host may use it meanwhile, but no device may. */
void arena_pin(Arena *arena);

/* Frees what the last layout had and this one did not take. */
bool arena_end(Arena *arena, Error *error) MUST_CHECK;

int64_t arena_held_bytes(const Arena *arena);
void arena_free(Arena *arena);

#endif
