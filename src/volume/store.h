/* The files that keep a volume in some format, and which of its slices they hold. */
#pragma once

#include <stdatomic.h>

#include "base/pool.h"
#include "base/span.h"
#include "base/strips.h"
#include "geometry/pyramid.h"
#include "volume/folder.h"

/* The state of a whole slice is its count of clipped voxels. A block's count stands at its first slice. */
enum {
    SLICE_DAMAGED = -3, /* something is there, and must go before the slice is written again */
    SLICE_MISSING = -2,
    SLICE_UNCOUNTED = -1, /* whole, but its count went with the journal */
};

typedef struct {
    FileName name;
    int64_t offset;
} SlicePlace;

/* How a format takes the voxels of one volume. */
typedef struct {
    int depth;             /* the slices of a block, counted from slice 0 */
    int64_t strip_bytes;   /* as in StoreMethods */
    int64_t working_bytes; /* the memory that one call to write takes */
    Pyramid pyramid;       /* without levels for plain slices */
} BlockLayout;

typedef struct Store Store;
typedef struct VolumeFormat VolumeFormat;

/* refresh, prepare, seal and unseal are called under the folder's mutex; check, reads and writes from many threads. */
typedef struct {
    /* Whether the store writes `name`, whole or partial. A NULL `shape` stands for every shape. */
    bool (*writes)(const VolumeFormat *format, const VolumeShape *shape, const char *name);
    NameTest makes_folder; /* with the format as its context; NULL if every file lies in the output folder itself */
    bool (*open)(Store *store, Error *error);
    bool (*refresh)(Store *store, Error *error); /* before a round of checks; may be NULL */
    bool (*check)(const Store *store, int slice, int64_t *state, Error *error); /* the block that starts here */
    bool (*prepare)(Store *store, int first, int end, Error *error); /* for writing those that are not whole */
    bool (*write)(const Store *store, Span block, Strips *strips, int64_t clipped, Error *error);
    bool (*seal)(Store *store, Error *error);            /* when every slice is whole; may be NULL */
    bool (*unseal)(const Store *store, Error *error);    /* as soon as one is not; may be NULL */
    SlicePlace (*locate)(const Store *store, int slice); /* once sealed */
    void (*close)(Store *store);                         /* may be NULL */
    int64_t strip_bytes; /* what suits write; 0 if the first strip must be the whole block */

    /* A format of chunks has these in place of write. The others leave them NULL. */
    void (*lay_out_chunks)(const Volume *volume, BlockLayout *layout);
    bool (*write_chunks)(const Store *store, ChunkRow row, Strips *strips, int64_t clipped, Error *error);
    bool (*read_chunk)(const Store *store, ChunkRow row, int column, void *voxels, Error *error);
} StoreMethods;

/* An output format. formats/formats.c lists them. */
struct VolumeFormat {
    const char *name;
    int depth;         /* the slices of a block, which are written together, unless lay_out_chunks says otherwise */
    bool takes_shards; /* several processes may write at once */
    NamePattern voxel_files;
    const StoreMethods *methods;
    const struct ContainerFormat *container; /* for CONTAINER_METHODS */
    Content content;                         /* what its files are named after */
};

struct Store {
    const VolumeFormat *format;
    const Folder *folder;
    Volume volume;
    BlockLayout layout;
    double display_range[2]; /* for sealing chunks: the stored values that show as black and white */
    _Atomic int64_t *states; /* per slice */
    int64_t bytes_per_slice; /* on disk */
    int64_t largest_file;    /* bytes */
    void *state;             /* the methods' own */
};

BlockLayout store_layout(const VolumeFormat *format, const Volume *volume);

/* Touches no file. Every slice starts as missing. Call store_close() either way. */
bool store_open(Store *store, const VolumeFormat *format, const Folder *folder, const Volume *volume,
                Error *error) MUST_CHECK;
void store_close(Store *store);

/* Brings the states of slices first to end - 1, which are whole blocks, up to date with the folder. */
bool store_check(Store *store, int first, int end, Pool *pool, Error *error) MUST_CHECK;

void store_set_state(Store *store, Span block, int64_t state);

static inline bool store_has_chunks(const Store *store) {
    return store->layout.pyramid.level_count > 0;
}

static inline bool store_has(const Store *store, int slice) {
    return store->states[slice] >= SLICE_UNCOUNTED;
}

/* How many of these slices have a state of at most `state`. */
int store_count(const Store *store, int first, int end, int64_t state);

/* The clipped voxels of the volume, or -1 if a slice is missing or uncounted. */
int64_t store_clipped(const Store *store);
