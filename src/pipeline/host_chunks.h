/* Makes a block's chunks on the host, a row at a time, from slices in a scratch file. This is for runs whose devices
 * never hold a whole block. The file has each level as plain slices, one level after another. */
#pragma once

#include "pipeline/scratch.h"
#include "pipeline/work.h"

typedef struct {
    const Sink *sink;
    const Scratch *scratch;
    VoxelType type;
    char *buffer; /* of host_chunks_bytes() */
} HostChunks;

int64_t host_chunks_bytes(const Pyramid *pyramid, VoxelType type);

/* Gives the sink every row of a block whose level 0 is in the file, and then frees that block's part of the file. */
bool host_chunks_deliver(const HostChunks *chunks, Span block, int64_t clipped, Error *error) MUST_CHECK;
