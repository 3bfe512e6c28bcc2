/* The buffers of one device. The same code first measures a layout and then allocates it, so the two cannot disagree.
 * A layout that repeats the last one gets the same buffers back, contents and all. */
#pragma once

#include "backend/backend.h"
#include "base/heap.h"

struct Arena {
    Device *device;
    bool staging; /* host memory for copies, instead of the device's */
    bool measuring, failed;
    Error error; /* the first, when `failed` */
    int64_t bytes;
    int taken, held, pinned, capacity;
    struct Buffer {
        void *memory;
        int64_t bytes;
    } * buffers;
    Heap states;
};

void arena_begin(Arena *arena, bool measuring);

/* Aligned, not cleared. NULL when measuring or after a failure, which arena_end() reports. */
void *arena_take(Arena *arena, int64_t bytes);

/* The same, holding a copy of host memory. */
void *arena_copy(Arena *arena, const void *values, int64_t bytes);
void *arena_zeros(Arena *arena, int64_t bytes);

/* A copy in host memory, of which each worker needs its own, that lasts until the next layout. It is made while
 * measuring too. NULL after a failure. `from` may be NULL, for zeros. */
void *arena_state(Arena *arena, const void *from, size_t bytes);

/* `capacity` planes of floats, with lines `pitch` apart. */
Planes arena_planes(Arena *arena, int capacity, int lines, int pitch);
Planes arena_zeroed_planes(Arena *arena, int capacity, int lines, int pitch);

/* Pins the staging memory taken so far. The host may use it meanwhile, but no device may. */
void arena_pin(Arena *arena);

/* Frees what the last layout had and this one did not take. */
bool arena_end(Arena *arena, Error *error) MUST_CHECK;

int64_t arena_held_bytes(const Arena *arena);
void arena_free(Arena *arena);
