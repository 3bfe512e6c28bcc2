/* Joins tiles into slices, and slices into blocks, in a scratch file. Each tile streams through all the slices in turn,
 * so the earlier ones wait there. The file is emptied again as the last tile completes each block. */
#pragma once

#include <stdatomic.h>

#include "pipeline/scratch.h"
#include "pipeline/work.h"

/* What has arrived of a block. */
typedef struct {
    atomic_int whole_slices;
    _Atomic int64_t clipped, events[EVENT_KINDS];
} BlockTally;

typedef struct {
    const Plan *plan;
    Sink whole;
    Rectangle tile; /* the one being made */
    Scratch scratch;
    BlockTally *tallies;
    void *buffers[MAX_WRITERS];
} TileJoiner;

/* The host memory that it takes for each writer. */
int64_t joiner_writer_bytes(const Plan *plan, const Sink *whole);

/* Call joiner_close() either way. */
bool joiner_open(TileJoiner *joiner, const Plan *plan, Sink whole, int writers, Error *error) MUST_CHECK;

/* Takes the current tile of single slices. The one at the slice's far corner must come last. `joiner` is NULL for a
 * sink that is only measured. */
Sink joiner_sink(TileJoiner *joiner, const Sink *whole);
void joiner_close(TileJoiner *joiner);
