/* What the pipeline is given: the slices to make, where they go, and what it may use. */
#pragma once

#include "base/strips.h"
#include "geometry/pyramid.h"
#include "input/rows.h"
#include "pipeline/devices.h"
#include "plan/plan.h"

enum { MAX_WRITERS = 64 };

/* Where finished slices go. */
typedef struct {
    /* Takes each block once, on any writer's thread. `writer` is below MAX_WRITERS, and may index scratch space. */
    bool (*take)(void *context, Span block, Strips *strips, int64_t clipped, int writer, Error *error);
    /* In place of `take`, with a pyramid: each row of a block once, in any order, in strips of whole chunks. `clipped`
     * is the whole block's. */
    bool (*take_chunks)(void *context, ChunkRow row, Strips *strips, int64_t clipped, Error *error);
    /* Before `take`, or a block's row number 0: what the corrections counted in the block's own detector rows. May be
     * NULL. */
    bool (*take_events)(void *context, Span block, const int64_t events[EVENT_KINDS], Error *error);
    void *context;
    int depth;             /* the slices of a block, counted from slice 0; only the volume's last block is shorter */
    int64_t strip_bytes;   /* the size of strip that suits it; 0 if the first must be the whole block */
    int64_t working_bytes; /* the host memory that it takes on each writer's thread */
    Pyramid pyramid;       /* whose blocks have `depth` slices; without levels for a sink of plain slices */
} Sink;

static inline bool takes_chunks(const Sink *sink) {
    return sink->pyramid.level_count > 0;
}

/* What the runs of one command share. */
typedef struct {
    Devices devices;
    Pool *pool;
    RowCache cache;
    Timings *timings;                /* may be NULL */
    int64_t host_memory, gpu_memory; /* caps; 0 leaves a card's free memory as the only one */
    int pipelines;                   /* how many run at once on the same cores; 0 means 1 */
} Resources;

typedef struct {
    const Plan *plan;
    const Span *ranges; /* ascending, apart, and of whole blocks; with denoising, each within one stack */
    int range_count;
    Sink sink;
    bool show_progress;
    double *residuals; /* gets the sum of the workers' Method.residuals; may be NULL */
} Work;

static inline int work_slices(const Work *work) {
    int slices = 0;
    for (int i = 0; i < work->range_count; i++) slices += span_length(work->ranges[i]);
    return slices;
}
