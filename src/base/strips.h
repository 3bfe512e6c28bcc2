/* A slice, or a block of slices, that arrives in strips of whole lines, from the top. A strip is valid until the next
 * is asked for. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* So small that a strip from a card is still in the processor's cache when its sink reads it. Smaller ones lose more
 * than that gains, queueing in the driver. */
enum { STRIP_BYTES = 1 << 20 };

typedef struct {
    const void *voxels;
    int64_t offset, bytes; /* within the block; no bytes after the last strip */
} Strip;

typedef struct {
    Strip current;
    /* Sets the voxels and bytes of the strip at `strip->offset`. NULL when the first strip is the whole block. */
    bool (*fetch)(void *source, Strip *strip, Error *error);
    void *source;
} Strips;

static inline Strips strips_of_whole(const void *voxels, int64_t bytes) {
    return (Strips){.current = {voxels, 0, bytes}};
}

MUST_CHECK static inline bool strips_advance(Strips *strips, Error *error) {
    strips->current = (Strip){.offset = strips->current.offset + strips->current.bytes};
    return !strips->fetch || strips->fetch(strips->source, &strips->current, error);
}
