/* One worker's buffers and steps, from raw rows to finished slices in device memory. */
#pragma once

#include <stdatomic.h>

#include "pipeline/prepared.h"
#include "pipeline/schedule.h"

typedef struct {
    int slab;                    /* the slices of a step */
    double memory_share;         /* as for corrections_reserve() */
    int chunk_views;             /* as for prepared_reserve() */
    int tile_width, tile_height; /* the largest part of a slice that is made at once, without its halo */
} StreamSize;

/* Finished slices, in whole blocks. The writer that takes the last task returns the buffer to `home`. */
typedef struct {
    Device *device;
    Planes voxels;                        /* chunks do not follow its strides */
    unsigned long long *events;           /* [slot][EVENT_KINDS] */
    const unsigned long long *row_events; /* the corrector's; NULL unless the sink takes them */
    int fence;
    atomic_int unwritten;
    Queue *home;
} OutputBuffer;

/* Of OutputBuffer.events. */
static inline int64_t event_bytes(int slices) {
    return (int64_t)slices * EVENT_KINDS * (int64_t)sizeof(unsigned long long);
}

typedef struct {
    OutputBuffer *buffer; /* NULL tells a writer to end */
    Span block;
    int row; /* of the block's chunks, as for pyramid_row(); 0 for plain slices */
} WriteTask;

typedef struct {
    Device *device;
    const Plan *plan;
    const Sink *sink;
    int slab;
    Corrector corrector;
    Method method;
    Prepared prepared; /* zeros unless the method prepares its sinograms */
    Denoiser denoiser;
    OutputBuffer outputs[2], *filling;
    Rectangle tile, area; /* the area is the tile with its halo */
    Queue *free_outputs, *tasks;
    Progress *progress;
} Stream;

/* Takes all device memory from the arena, which may be only measuring. */
void stream_reserve(Stream *stream, const Plan *plan, const Sink *sink, const StreamSize *size, Arena *arena);

/* Finished blocks will go to `tasks`. Rows come through the corrector's two queues, which are made here. */
bool stream_start(Stream *stream, Rectangle tile, QueueGroup *queues, Queue *tasks, Error *error) MUST_CHECK;
bool stream_step(Stream *stream, const Step *step, Error *error) MUST_CHECK;

/* Due after stream_reserve(), unless that only measured. */
void stream_close(Stream *stream);
