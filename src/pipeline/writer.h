/* A writing thread. It fetches a block, or a strip of one, into its own small pinned buffer, so finished slices wait
 * on the card and the host needs no pool of slices. */
#pragma once

#include "base/progress.h"
#include "pipeline/stream.h"

typedef struct {
    int number;
    const Plan *plan;
    char *buffer; /* NULL when the devices compute in host memory */
    int strip_lines;
    Queue *tasks;
    Sink sink;
    Progress *progress;
    Timings *timings;
} Writer;

/* For blocks of `depth` slices of `lines` lines. */
int64_t writer_buffer_bytes(const Plan *plan, int64_t line_bytes, int lines, int depth, int strip_lines);
bool writer_run(const Writer *writer, Error *error) MUST_CHECK;
