/* A slice's voxels, whether they are still in memory or already in a file. */
#pragma once

#include <string.h>

#include "base/io.h"
#include "base/strips.h"

typedef struct {
    Strip strip; /* or one without voxels, and the whole slice lies in `file` at `offset` */
    int file;
    int64_t offset;
} SliceSource;

/* The voxel at this offset within the slice, or NULL unless it is in the strip. */
static inline const void *slice_source_find(SliceSource source, int64_t offset) {
    const int64_t within = offset - source.strip.offset;
    return within >= 0 && within < source.strip.bytes ? (const char *)source.strip.voxels + within : NULL;
}

/* A strip must hold the bytes. Only a file can fail, and leaves the cause in errno. */
static inline bool slice_source_read(SliceSource source, void *buffer, int64_t bytes, int64_t offset) {
    if (!source.strip.voxels) return read_at(source.file, buffer, bytes, source.offset + offset);
    memcpy(buffer, (const char *)source.strip.voxels + (offset - source.strip.offset), (size_t)bytes);
    return true;
}
