#include "backend/arena.h"

#include <stdlib.h>
#include <string.h>

#include "base/growing.h"
#include "base/pages.h"

static void release_from(Arena *arena, int first) {
    for (; arena->held > first; arena->held--) {
        void *memory = arena->buffers[arena->held - 1].memory;
        const int64_t bytes = arena->buffers[arena->held - 1].bytes;
        if (arena->staging) {
            if (arena->pinned == arena->held) {
                arena->device->backend->unpin(arena->device, memory);
                arena->pinned--;
            }
            pages_release(memory, bytes);
        } else {
            arena->device->backend->release(arena->device, memory, bytes);
        }
    }
}

static void *allocate_staging(Arena *arena, int64_t bytes) {
    const Device *device = arena->device;
    return device->backend->on_host ? pages_allocate(bytes, &arena->error)
                                    : pages_allocate_touched(bytes, device->pool, &arena->error);
}

void arena_begin(Arena *arena, bool measuring) {
    heap_free(&arena->states);
    arena->measuring = measuring;
    arena->failed = false;
    arena->bytes = arena->taken = 0;
}

void *arena_take(Arena *arena, int64_t bytes) {
    bytes = max_int64(bytes, 1);
    arena->bytes += bytes;
    if (arena->measuring || arena->failed) return NULL;
    const int index = arena->taken;
    if (index >= arena->held || arena->buffers[index].bytes != bytes) {
        release_from(arena, index);
        void *memory = NULL;
        if (MAKE_ROOM(arena->buffers, index, arena->capacity, &arena->error))
            memory = arena->staging ? allocate_staging(arena, bytes)
                                    : arena->device->backend->allocate(arena->device, bytes, &arena->error);
        arena->failed = !memory;
        if (!memory) return NULL;
        arena->buffers[index].memory = memory;
        arena->buffers[index].bytes = bytes;
        arena->held++;
    }
    return arena->buffers[arena->taken++].memory;
}

void *arena_copy(Arena *arena, const void *values, int64_t bytes) {
    void *memory = arena_take(arena, bytes);
    if (memory && bytes > 0)
        arena->failed = !arena->device->backend->transfer(arena->device, memory, values, bytes, &arena->error);
    return memory;
}

void *arena_state(Arena *arena, const void *from, size_t bytes) {
    void *state = arena->failed ? NULL : heap_allocate(&arena->states, 1, bytes, &arena->error);
    if (state && from) memcpy(state, from, bytes);
    arena->failed = !state;
    return state;
}

void *arena_zeros(Arena *arena, int64_t bytes) {
    void *memory = arena_take(arena, bytes);
    if (memory) arena->failed = !arena->device->backend->clear(arena->device, memory, bytes, &arena->error);
    return memory;
}

static Planes take_planes(void *take(Arena *, int64_t), Arena *arena, int capacity, int lines, int pitch) {
    const int64_t plane = (int64_t)lines * pitch;
    return (Planes){.base = take(arena, capacity * plane * (int64_t)sizeof(float)),
                    .plane_stride = plane,
                    .line_stride = pitch,
                    .capacity = capacity};
}

Planes arena_planes(Arena *arena, int capacity, int lines, int pitch) {
    return take_planes(arena_take, arena, capacity, lines, pitch);
}

Planes arena_zeroed_planes(Arena *arena, int capacity, int lines, int pitch) {
    return take_planes(arena_zeros, arena, capacity, lines, pitch);
}

void arena_pin(Arena *arena) {
    Device *device = arena->device;
    for (; !device->backend->on_host && arena->pinned < min_int(arena->taken, arena->held); arena->pinned++)
        device->backend->pin(device, arena->buffers[arena->pinned].memory, arena->buffers[arena->pinned].bytes);
}

bool arena_end(Arena *arena, Error *error) {
    if (!arena->measuring) release_from(arena, arena->failed ? 0 : arena->taken);
    if (arena->failed) *error = arena->error;
    return !arena->failed;
}

int64_t arena_held_bytes(const Arena *arena) {
    int64_t bytes = 0;
    for (int i = 0; i < arena->held; i++) bytes += arena->buffers[i].bytes;
    return bytes;
}

void arena_free(Arena *arena) {
    release_from(arena, 0);
    heap_free(&arena->states);
    free(arena->buffers);
    *arena = (Arena){.device = arena->device, .staging = arena->staging};
}
