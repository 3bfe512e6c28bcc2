/* A slice's voxels, whether they are still in memory or already in a file. */
#ifndef RECON_VOLUME_SLICE_SOURCE_H
#define RECON_VOLUME_SLICE_SOURCE_H

#include <string.h>

#include "base/io.h"

typedef struct {
    const void *voxels; /* or NULL, and they lie in `file` at `offset` */
    int file;
    int64_t offset;
} SliceSource;

/* Only a file can fail, and leaves the cause in errno. */
static inline bool slice_source_read(SliceSource source, void *buffer, int64_t bytes, int64_t offset) {
    if (!source.voxels) return read_at(source.file, buffer, bytes, source.offset + offset);
    memcpy(buffer, (const char *)source.voxels + offset, (size_t)bytes);
    return true;
}

#endif
