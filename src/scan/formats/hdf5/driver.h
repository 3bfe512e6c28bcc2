/* The HDF5 file driver for input. Unlike the default one it cannot write, takes no lock (so files that another
 * process holds, and network file systems without locks, are read all the same), and fails where a file ends early
 * instead of supplying zeros. It also tells where a chunk lies. Callers hold h5_lock(). */
#pragma once

#include <hdf5.h>

#include "base/sizes.h"

/* H5Fopen() with this driver. */
hid_t h5_driver_open(const char *path);

typedef struct {
    int64_t offset;          /* from the start of the file, user block included */
    uint32_t bytes;          /* 0 for a chunk that was never written */
    uint32_t skipped_codecs; /* HDF5's filter mask */
} ChunkPlace;

/* The place of the chunk that starts at `corner`, in logarithmic time. */
ChunkPlace h5_driver_locate_chunk(hid_t dataset, const hsize_t *corner);
