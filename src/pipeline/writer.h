/* A writing thread. It fetches one slice at a time into its own small pinned buffer, so the slabs stay on the card and
 * the host needs no pool of slices. */
#ifndef RECON_PIPELINE_WRITER_H
#define RECON_PIPELINE_WRITER_H

#include "pipeline/pipeline.h"
#include "pipeline/progress.h"
#include "pipeline/stream.h"

typedef struct {
    int number;
    VoxelType type;
    void *buffer; /* NULL when the slabs are in host memory */
    Queue *tasks;
    Sink sink;
    Progress *progress;
    Timings *timings;
} Writer;

bool writer_run(const Writer *writer, Error *error) MUST_CHECK;

#endif
