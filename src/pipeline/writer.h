/* A writing thread. It fetches a block or a row of its chunks, or a strip of either, into its own small pinned buffer,
 * so finished slices wait on the card and the host needs no pool of slices. */
#pragma once

#include "base/progress.h"
#include "pipeline/stream.h"

typedef struct {
    int number;
    const Plan *plan;
    char *buffer;    /* NULL when the devices compute in host memory */
    int strip_lines; /* of plain slices */
    Queue *tasks;
    Sink sink;
    Progress *progress;
    Timings *timings;
} Writer;

/* For slices of `lines` lines. */
int64_t writer_buffer_bytes(const Plan *plan, const Sink *sink, int64_t line_bytes, int lines, int strip_lines);
bool writer_run(const Writer *writer, Error *error) MUST_CHECK;
