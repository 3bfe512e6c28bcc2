/* Fits the work into the memory caps: slabs, tiles, bands and writers. No choice made here changes the result, except
 * for the height of the blocks of a correction that makes any. */
#pragma once

#include "pipeline/stream.h"

typedef struct {
    StreamSize stream; /* a slab of 0 leaves the worker out */
    int band_rows;     /* 0 for none */
    int64_t device_bytes, host_bytes;
} WorkerSize;

typedef struct {
    int tile_width, tile_height, tiles;
    bool joined; /* slices go to a TileJoiner: they are in tiles, or a block does not fit */
    int writers, strip_lines;
    int64_t writer_bytes; /* the buffer of each; 0 on the host */
    bool cached;          /* the cache has every row needed */
    int64_t shared_host_bytes;
    double fullness; /* the largest part that it takes of the host's cap, or of what a card has for it */
    WorkerSize workers[MAX_WORKERS];
} Sizing;

/* `device_limits` are extra caps, one per worker: what is left to try after an allocation has failed. */
bool sizing_choose(const Work *work, Resources *resources, const int64_t *device_limits, Sizing *sizing,
                   Error *error) MUST_CHECK;

/* What is shared, and what the workers in use take. */
int64_t sizing_host_bytes(const Sizing *sizing);
