/* Joins tiles into slices. Each tile streams through all the slices in turn, so the earlier ones wait in a nameless
 * scratch file beside the output, which is emptied again as the last tile completes each slice. */
#pragma once

#include "pipeline/work.h"

typedef struct {
    const Plan *plan;
    Sink whole;
    Rectangle tile; /* the one being made */
    int file;
    char folder[MAX_PATH_BYTES];
    int64_t *clipped;          /* per block, at its first slice */
    void *blocks[MAX_WRITERS]; /* per writer */
} TileJoiner;

/* Call joiner_close() either way. */
bool joiner_open(TileJoiner *joiner, const Plan *plan, Sink whole, int writers, Error *error) MUST_CHECK;

/* Takes the current tile. The one at the slice's far corner must come last. */
Sink joiner_sink(TileJoiner *joiner);
void joiner_close(TileJoiner *joiner);
