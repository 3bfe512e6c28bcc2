/* A Zarr shard: the file that holds one row of chunks. It has the chunks in order, then a note that only recon reads,
 * then the index. This has nothing to do with --shard. */
#pragma once

#include "geometry/pyramid.h"
#include "volume/folder.h"

enum { ZARR_ZSTD_LEVEL = 1 };

typedef struct {
    const Folder *folder;
    FileName name; /* of the image's folder within it */
    const Pyramid *pyramid;
    VoxelType type;
    bool compressed;
} ZarrImage;

FileName shard_name(const ZarrImage *image, ChunkRow row);

/* The most that a file of this level can take. */
int64_t shard_most_bytes(const ZarrImage *image, int level);

/* The memory that shard_write() takes. */
int64_t shard_working_bytes(const ZarrImage *image);

/* Each strip is whole chunks. `clipped` is the count of the row's block. */
bool shard_write(const ZarrImage *image, ChunkRow row, Strips *chunks, int64_t clipped, Error *error) MUST_CHECK;

/* `state` becomes the file's count of clipped voxels if its note and index are sound and fit its size; otherwise
 * SLICE_MISSING or SLICE_DAMAGED. */
bool shard_check(const ZarrImage *image, ChunkRow row, int64_t *state, Error *error) MUST_CHECK;

/* One chunk as it lies in memory, with the zeros at its edges. From any thread. */
bool shard_read_chunk(const ZarrImage *image, ChunkRow row, int column, void *voxels, Error *error) MUST_CHECK;
