/* One worker's buffers and stages, from raw rows to finished slices in device memory. */
#ifndef RECON_PIPELINE_STREAM_H
#define RECON_PIPELINE_STREAM_H

#include <stdatomic.h>

#include "pipeline/denoise.h"
#include "pipeline/front.h"
#include "pipeline/rings.h"
#include "pipeline/schedule.h"

typedef struct {
    int slab;
    double phase_share;          /* as in chain_create() */
    int tile_width, tile_height; /* the largest part of a slice that is made at once, without its halo */
} StreamSize;

/* Finished slices. The writer that takes the last of them returns it to `home`. */
typedef struct {
    Device *device;
    Planes voxels;
    unsigned long long *events;
    int fence;
    atomic_int unwritten;
    Queue *home;
} Slab;

typedef struct {
    Slab *slab; /* NULL tells a writer to end */
    int slice, slot;
} SliceTask;

typedef struct {
    Device *device;
    const Plan *plan;
    int slab;
    Front front;
    RingRemover rings;
    Denoiser denoiser;
    Planes sinograms;
    Slab slabs[2];
    Window tile, window; /* the window is the tile with its halo */
    Queue *free_slabs, *tasks;
} Stream;

/* Takes all device memory from the arena, which may be only measuring. */
void stream_create(Stream *stream, const Plan *plan, const StreamSize *size, Pool *pool, Arena *arena);

/* Finished slices will go to `tasks`. Rows come through the front's two queues, which are made here. */
bool stream_start(Stream *stream, Window tile, Hub *hub, Queue *tasks, Error *error) MUST_CHECK;
bool stream_step(Stream *stream, const Step *step, Error *error) MUST_CHECK;
void stream_destroy(Stream *stream);

#endif
