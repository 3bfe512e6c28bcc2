#include "pipeline/stream.h"

/* Backprojection then writes the finished slices itself. */
static bool is_direct(const Plan *plan) {
    return plan->settings.denoise.method == DENOISE_NONE && plan->settings.output.type == VOXEL_FLOAT32;
}

void stream_create(Stream *stream, const Plan *plan, const StreamSize *size, Pool *pool, Arena *arena) {
    const int slab = size->slab;
    const Chain chain = chain_create(plan, slab, size->phase_share);
    Workload workload = {.slab = slab, .phase_frame = chain.phase_frame};
    *stream = (Stream){.device = arena->device, .plan = plan, .slab = slab};
    front_create(&stream->front, plan, &chain, slab, arena);
    stream->sinograms = arena_planes(arena, slab, plan->selection.views, plan->selection.width);
    rings_create(&stream->rings, plan, &workload, arena);
    arena->device->backend->prepare(arena->device, plan, &workload, pool, arena);
    if (!is_direct(plan))
        denoiser_create(&stream->denoiser, plan, slab,
                        min_int(size->tile_width + 2 * plan_denoise_reach(plan, 0), plan->geometry.width),
                        min_int(size->tile_height + 2 * plan_denoise_reach(plan, 1), plan->geometry.height), arena);
    for (int i = 0; i < COUNT_OF(stream->slabs); i++) {
        Slab *own = &stream->slabs[i];
        own->device = arena->device;
        own->fence = FENCE_SLAB + i;
        own->voxels.capacity = slab;
        own->voxels.base = arena_take(arena, (int64_t)slab * size->tile_width * size->tile_height *
                                                 voxel_bytes(plan->settings.output.type));
        own->events = arena_take(arena, (int64_t)slab * EVENT_KINDS * (int64_t)sizeof *own->events);
    }
}

static Span widened(Span span, int halo, int count) {
    return (Span){max_int(span.first - halo, 0), min_int(span.end + halo, count)};
}

bool stream_start(Stream *stream, Window tile, Hub *hub, Queue *tasks, Error *error) {
    const Plan *plan = stream->plan;
    stream->tile = tile;
    stream->window = (Window){widened(tile.x, plan_denoise_reach(plan, 0), plan->geometry.width),
                              widened(tile.y, plan_denoise_reach(plan, 1), plan->geometry.height)};
    stream->tasks = tasks;
    stream->free_slabs = queue_create(hub, COUNT_OF(stream->slabs), sizeof(Slab *), error);
    stream->front.filled = queue_create(hub, 2, sizeof(Delivery), error);
    stream->front.spent = queue_create(hub, 2, sizeof(Delivery), error);
    if (!stream->free_slabs || !stream->front.filled || !stream->front.spent) return false;
    for (int i = 0; i < COUNT_OF(stream->slabs); i++) {
        Slab *slab = &stream->slabs[i];
        slab->home = stream->free_slabs;
        slab->voxels.line_stride = span_length(tile.x);
        slab->voxels.plane_stride = slab->voxels.line_stride * span_length(tile.y);
        if (!queue_push(slab->home, &slab, error)) return false;
    }
    return denoiser_start(&stream->denoiser, error);
}

static bool take_slab(Stream *stream, Span slices, Slab **slab, Error *error) {
    if (!queue_pop(stream->free_slabs, slab, error)) return false;
    (*slab)->voxels.origin = slices.first;
    return true;
}

static bool send_slab(Stream *stream, Span slices, Slab *slab, Error *error) {
    Device *device = stream->device;
    if (!device->backend->enter(device, STAGE_NONE, error) ||
        !device->backend->signal(device, LANE_COMPUTE, slab->fence, error))
        return false;
    atomic_store(&slab->unwritten, span_length(slices));
    for (int slice = slices.first; slice < slices.end; slice++)
        if (!queue_push(stream->tasks, &(SliceTask){slab, slice, slice - slices.first}, error)) return false;
    return true;
}

static bool finish_slices(Stream *stream, Planes slices_in, Span slices, Error *error) {
    Device *device = stream->device;
    const OutputSettings *output = &stream->plan->settings.output;
    Slab *slab;
    if (!take_slab(stream, slices, &slab, error)) return false;
    const double top = output->type == VOXEL_UINT16 ? 65535 : 255;
    const FinishJob job = {{slices, span_length(stream->tile.y), span_length(stream->tile.x), slab->events},
                           slices_in,
                           slab->voxels,
                           stream->window,
                           stream->tile,
                           stream->plan->geometry.mask,
                           output->type,
                           (float)output->range[0],
                           (float)fmin(top / (output->range[1] - output->range[0]), 1e38)};
    return device->backend->enter(device, STAGE_CONVERT, error) &&
           device->backend->clear(device, slab->events,
                                  (int64_t)span_length(slices) * EVENT_KINDS * (int64_t)sizeof *slab->events, error) &&
           device->backend->finish(device, &job, error) && send_slab(stream, slices, slab, error);
}

/* After the last step the front moves on through empty space until all that is kept has come out. */
static bool denoise_and_finish(Stream *stream, const Step *step, Error *error) {
    const int lag = stream->denoiser.lag;
    Span fresh = step->slices;
    for (;;) {
        const Span ready = {max_int(fresh.first - lag, step->kept.first), min_int(fresh.end - lag, step->kept.end)};
        Planes result;
        if (!denoiser_advance(&stream->denoiser, stream->window, step->volume, fresh, ready, &result, error))
            return false;
        if (ready.first < ready.end && !finish_slices(stream, result, ready, error)) return false;
        if (step->volume.end == INT_MAX || ready.end == step->kept.end) return true;
        fresh = (Span){fresh.end, min_int(fresh.end + stream->slab, step->kept.end + lag)};
    }
}

bool stream_step(Stream *stream, const Step *step, Error *error) {
    Device *device = stream->device;
    if (step->slices.first == step->volume.first) front_restart(&stream->front);
    if (!front_make(&stream->front, step->slices, stream->sinograms, error) ||
        !rings_remove(&stream->rings, stream->sinograms, step->slices, error))
        return false;
    ReconstructJob job = {stream->sinograms.base, step->slices, stream->denoiser.noisy, stream->window};
    if (!is_direct(stream->plan))
        return device->backend->reconstruct(device, &job, error) && device->backend->enter(device, STAGE_NONE, error) &&
               denoise_and_finish(stream, step, error);
    Slab *slab;
    if (!take_slab(stream, step->slices, &slab, error)) return false;
    job.out = slab->voxels;
    return device->backend->reconstruct(device, &job, error) && send_slab(stream, step->slices, slab, error);
}

void stream_destroy(Stream *stream) {
    denoiser_destroy(&stream->denoiser);
}
