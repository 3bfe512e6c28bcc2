/* Streams slices from a scan to a sink: per worker a reading and a computing thread, and writers shared by all. */
#ifndef RECON_PIPELINE_PIPELINE_H
#define RECON_PIPELINE_PIPELINE_H

#include "base/strips.h"
#include "pipeline/crew.h"
#include "pipeline/rows.h"

/* Takes each slice once, on any writer's thread. `writer` is below MAX_WRITERS, and may index scratch space. */
enum { MAX_WRITERS = 64 };
typedef struct {
    bool (*take)(void *context, int slice, Strips *strips, int64_t clipped, int writer, Error *error);
    void *context;
    int64_t strip_bytes; /* the size of strip that suits it; 0 if the first must be the whole slice */
} Sink;

/* What a run may use. */
typedef struct {
    Crew *crew;
    Pool *pool;
    RowCache *cache;
    Timings *timings;                /* may be NULL */
    int64_t host_memory, gpu_memory; /* caps; 0 leaves a card's free memory as the only one */
} Resources;

typedef struct {
    const Plan *plan;
    const Span *ranges; /* ascending and apart; with denoising, each within one stack */
    int range_count;
    Sink sink;
    bool show_progress;
} Work;

static inline int work_slices(const Work *work) {
    int slices = 0;
    for (int i = 0; i < work->range_count; i++) slices += span_length(work->ranges[i]);
    return slices;
}

/* `events` (may be NULL) receives the counts in the rows of the work's slices. */
bool pipeline_run(const Work *work, const Resources *resources, int64_t events[EVENT_KINDS], Error *error) MUST_CHECK;

/* Prints how the work would be divided, and its memory. */
bool pipeline_describe(const Work *work, const Resources *resources, FILE *stream, Error *error) MUST_CHECK;

/* Adds the rows that the work reads to `rows`, one flag per detector row. */
void pipeline_mark_rows(const Work *work, bool *rows);

#endif
