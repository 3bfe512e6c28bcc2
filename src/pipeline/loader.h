/* A worker's reading thread: it takes steps from the schedule and delivers the rows that they will need. */
#pragma once

#include "pipeline/stream.h"

typedef struct {
    Stream *stream;
    Schedule *schedule;
    int worker;
    Timings *timings;
    Queue *steps; /* announced before their rows; an empty one ends the work */
    RowBlock blocks[2];
    int block_views;

    /* Where rows are decoded in tall groups, the blocks are filled from a band. It is either a cache that has every
     * row, or the loader's own, refilled with the next of the `needed` rows. */
    const RowBlock *cache;
    RowBlock band;
    const bool *needed;
} Loader;

bool loader_run(Loader *loader, Error *error) MUST_CHECK;
