/* Where the slices of a volume are kept: each in its own file, or many in a container with a journal beside it. */
#ifndef RECON_VOLUME_STORE_H
#define RECON_VOLUME_STORE_H

#include <stdatomic.h>

#include "base/strips.h"
#include "volume/folder.h"

/* The state of a whole slice is its count of clipped voxels. */
enum {
    SLICE_DAMAGED = -3, /* something is there, and must go before the slice is written again */
    SLICE_MISSING = -2,
    SLICE_UNCOUNTED = -1, /* whole, but its count went with the journal */
};

typedef struct {
    FileName name;
    int64_t offset;
} SlicePlace;

typedef struct Store Store;

/* refresh, prepare and seal are called during the folder's turn; check and write from many threads. */
typedef struct {
    bool (*open)(Store *store, Error *error);
    bool (*refresh)(Store *store, Error *error); /* before a round of checks */
    bool (*check)(const Store *store, int slice, int64_t *state, Error *error);
    bool (*prepare)(Store *store, int first, int end, Error *error); /* for writing those that are not whole */
    bool (*write)(const Store *store, int slice, Strips *strips, int64_t clipped, Error *error);
    bool (*seal)(Store *store, Error *error);            /* when every slice is whole */
    SlicePlace (*locate)(const Store *store, int slice); /* once sealed */
    void (*close)(Store *store);
    int64_t strip_bytes; /* what suits write; 0 if the first strip must be the whole slice */
} StoreKind;

extern const StoreKind slice_file_store, container_store;

struct Store {
    const StoreKind *kind;
    const Folder *folder;
    Volume volume;
    _Atomic int64_t *states;       /* per slice */
    int64_t bytes_per_slice;       /* on disk */
    int64_t largest_file;          /* bytes */
    struct Containers *containers; /* of container_store */
};

/* Touches no file. Every slice starts as missing. Call store_close() either way. */
bool store_open(Store *store, const Folder *folder, const Volume *volume, Error *error) MUST_CHECK;
void store_close(Store *store);

/* Brings the states of slices first to end - 1 up to date with the folder. */
bool store_survey(Store *store, int first, int end, Pool *pool, Error *error) MUST_CHECK;

static inline bool store_has(const Store *store, int slice) {
    return store->states[slice] >= SLICE_UNCOUNTED;
}

/* How many of these slices have a state of at most `state`. */
int store_count(const Store *store, int first, int end, int64_t state);

/* The clipped voxels of a whole volume, or -1 if a slice is uncounted. */
int64_t store_clipped(const Store *store);

#endif
