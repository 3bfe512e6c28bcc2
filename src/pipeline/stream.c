#include "pipeline/stream.h"

#include "operators/convert.h"

/* The method then writes the finished slices itself. */
static bool is_direct(const Stream *stream) {
    return !stream->plan->denoiser.kind && stream->plan->type == VOXEL_FLOAT32 && stream->sink->depth == 1 &&
           !takes_chunks(stream->sink);
}

/* Of the blocks that hold this many slices. */
static int64_t chunked_bytes(const Stream *stream, int slices) {
    const Sink *sink = stream->sink;
    return divide_up(slices, sink->depth) * sink->pyramid.levels[0].block_stride * voxel_bytes(stream->plan->type);
}

void stream_reserve(Stream *stream, const Plan *plan, const Sink *sink, const StreamSize *size, Arena *arena) {
    const Grid *grid = &plan->geometry.grid;
    *stream = (Stream){.device = arena->device, .plan = plan, .sink = sink, .slab = size->slab};
    corrector_reserve(&stream->corrector, plan, size->slab, size->memory_share, arena);
    method_reserve(&plan->method, size->slab, arena, &stream->method);
    if (plan->method.kind->prepare)
        prepared_reserve(&stream->prepared, &stream->corrector, &stream->method, size->chunk_views, arena);
    const DenoiseSize largest = {.slab = size->slab,
                                 .width = min_int(size->tile_width + 2 * plan->denoiser.reach[0], grid->width),
                                 .height = min_int(size->tile_height + 2 * plan->denoiser.reach[1], grid->height),
                                 .slices = grid->slices};
    if (!is_direct(stream)) stream->denoiser = denoiser_reserve(&plan->denoiser, &largest, arena);
    const int capacity = round_up(size->slab, sink->depth);
    const int64_t tile_bytes = (int64_t)size->tile_width * size->tile_height * voxel_bytes(plan->type);
    for (int i = 0; i < COUNT_OF(stream->outputs); i++) {
        OutputBuffer *output = &stream->outputs[i];
        output->device = arena->device;
        output->fence = FENCE_OUTPUT + i;
        output->voxels.capacity = capacity;
        output->voxels.base =
            arena_take(arena, takes_chunks(sink) ? chunked_bytes(stream, capacity) : capacity * tile_bytes);
        output->events = arena_take(arena, event_bytes(capacity));
        output->row_events = sink->take_events ? stream->corrector.events : NULL;
    }
}

bool stream_start(Stream *stream, Rectangle tile, QueueGroup *queues, Queue *tasks, Error *error) {
    const Plan *plan = stream->plan;
    stream->tile = tile;
    stream->area = (Rectangle){.x = span_widened(tile.x, plan->denoiser.reach[0], plan->geometry.grid.width),
                               .y = span_widened(tile.y, plan->denoiser.reach[1], plan->geometry.grid.height)};
    stream->tasks = tasks;
    stream->free_outputs = queue_create(queues, COUNT_OF(stream->outputs), sizeof(OutputBuffer *), error);
    stream->corrector.filled = queue_create(queues, 2, sizeof(Delivery), error);
    stream->corrector.spent = queue_create(queues, 2, sizeof(Delivery), error);
    if (!stream->free_outputs || !stream->corrector.filled || !stream->corrector.spent) return false;
    for (int i = 0; i < COUNT_OF(stream->outputs); i++) {
        OutputBuffer *output = &stream->outputs[i];
        output->home = stream->free_outputs;
        output->voxels.line_stride = span_length(tile.x);
        output->voxels.plane_stride = output->voxels.line_stride * span_length(tile.y);
        if (!queue_push(output->home, &output, error)) return false;
    }
    return prepared_open(&stream->prepared, error);
}

void stream_close(Stream *stream) {
    prepared_close(&stream->prepared);
}

static bool begin_output(Stream *stream, int first_slice, Error *error) {
    if (!queue_pop(stream->free_outputs, &stream->filling, error)) return false;
    stream->filling->voxels.origin = first_slice;
    return true;
}

/* Makes each coarser level from the one before, for the buffer's first `slices`. */
static bool make_levels(const Stream *stream, const OutputBuffer *output, int slices, Error *error) {
    Device *device = stream->device;
    const Pyramid *pyramid = &stream->sink->pyramid;
    for (int i = 1; i < pyramid->level_count; i++, slices = divide_up(slices, 2)) {
        const PyramidLevel *coarse = &pyramid->levels[i];
        HalveJob job = {
            .extent = {.planes = {0, divide_up(slices, 2)}, .lines = coarse->height, .columns = coarse->width},
            .voxels = output->voxels.base,
            .fine = pyramid->levels[i - 1],
            .coarse = *coarse,
            .type = stream->plan->type};
        job.fine.slices = slices;
        if (!device->backend->enter(device, "pyramid", error) || !apply_halve(device, &job, error) ||
            !leave_stage(device, error))
            return false;
    }
    return true;
}

/* A row of chunks is a task of its own, so that all writers share a block. The small ones of the coarse levels come
 * last, which lets the writers finish a buffer together. */
static bool send_output(Stream *stream, int end, Error *error) {
    Device *device = stream->device;
    OutputBuffer *output = stream->filling;
    const int first = output->voxels.origin, depth = stream->sink->depth;
    const int rows = takes_chunks(stream->sink) ? stream->sink->pyramid.row_count : 1;
    stream->filling = NULL;
    if (!make_levels(stream, output, end - first, error) ||
        !device->backend->signal(device, LANE_COMPUTE, output->fence, error))
        return false;
    atomic_store(&output->unwritten, divide_up(end - first, depth) * rows);
    for (int row = 0; row < rows; row++)
        for (int slice = first; slice < end; slice += depth) {
            const WriteTask task = {.buffer = output, .block = {slice, min_int(slice + depth, end)}, .row = row};
            if (!queue_push(stream->tasks, &task, error)) return false;
        }
    return true;
}

static bool convert(Stream *stream, Planes in, Span slices, Error *error) {
    Device *device = stream->device;
    const Plan *plan = stream->plan;
    const OutputBuffer *output = stream->filling;
    const double top = plan->type == VOXEL_UINT16 ? UINT16_MAX : UINT8_MAX, *range = plan->values.range;
    const ConvertJob job = {
        .extent = {.planes = slices,
                   .lines = span_length(stream->tile.y),
                   .columns = span_length(stream->tile.x),
                   .events = output->events + (int64_t)(slices.first - output->voxels.origin) * EVENT_KINDS},
        .in = in,
        .out = output->voxels,
        .chunks = stream->sink->pyramid.levels[0],
        .in_area = stream->area,
        .out_area = stream->tile,
        .mask = plan->geometry.grid.mask,
        .type = plan->type,
        .low = (float)range[0],
        .levels_per_unit = (float)fmin(top / (range[1] - range[0]), 1e38)};
    /* No formula writes the zeros that fill up chunks. */
    const bool starts_chunks = takes_chunks(stream->sink) && slices.first == output->voxels.origin;
    return device->backend->enter(device, "convert", error) &&
           (!starts_chunks ||
            device->backend->clear(device, job.out.base, chunked_bytes(stream, job.out.capacity), error)) &&
           device->backend->clear(device, job.extent.events, event_bytes(span_length(slices)), error) &&
           apply_convert(device, &job, error) && leave_stage(device, error);
}

/* A buffer goes to the writers as soon as it ends with a whole block. */
static bool finish_slices(Stream *stream, Planes in, Span slices, Error *error) {
    while (slices.first < slices.end) {
        if (!stream->filling && !begin_output(stream, slices.first, error)) return false;
        const Planes *voxels = &stream->filling->voxels;
        const int end = min_int(slices.end, voxels->origin + voxels->capacity);
        if (!convert(stream, in, (Span){slices.first, end}, error)) return false;
        const bool whole = end % stream->sink->depth == 0 || end == stream->plan->geometry.grid.slices;
        if (whole && !send_output(stream, end, error)) return false;
        slices.first = end;
    }
    return true;
}

/* The denoiser's output lags its input. So after a range's last step it runs on, with no new slices, until all that
 * is kept has come out. */
static bool denoise_and_finish(Stream *stream, const Step *step, Error *error) {
    Device *device = stream->device;
    Denoiser *denoiser = &stream->denoiser;
    const int lag = denoiser->reach[2];
    DenoiseJob job = {
        .area = stream->area, .mask = stream->plan->geometry.grid.mask, .volume = step->volume, .fresh = step->slices};
    for (;;) {
        job.wanted =
            (Span){max_int(job.fresh.first - lag, step->kept.first), min_int(job.fresh.end - lag, step->kept.end)};
        Planes result;
        if (!device->backend->enter(device, "denoise", error) ||
            !denoiser->kind->run(denoiser, device, &job, &result, error) || !leave_stage(device, error) ||
            !finish_slices(stream, result, job.wanted, error))
            return false;
        if (step->volume.end == INT_MAX || job.wanted.end == step->kept.end) return true;
        job.fresh = (Span){job.fresh.end, min_int(job.fresh.end + stream->slab, step->kept.end + lag)};
    }
}

/* The rows of another range may be counted again, so the writers must first have read the counts of the last. */
static bool restart(Stream *stream, Error *error) {
    corrector_restart(&stream->corrector);
    if (!stream->outputs[0].row_events) return true;
    OutputBuffer *outputs[COUNT_OF(stream->outputs)];
    bool ok = true;
    for (int i = 0; ok && i < COUNT_OF(outputs); i++) ok = queue_pop(stream->free_outputs, &outputs[i], error);
    for (int i = 0; ok && i < COUNT_OF(outputs); i++) ok = queue_push(stream->free_outputs, &outputs[i], error);
    return ok;
}

bool stream_step(Stream *stream, const Step *step, Error *error) {
    const bool direct = is_direct(stream), prepares = stream->method.kind->prepare;
    if (step->slices.first == step->volume.first && !restart(stream, error)) return false;
    if ((!prepares && !corrector_make(&stream->corrector, sinograms_needed(stream->plan, step->slices), error)) ||
        (direct && !begin_output(stream, step->slices.first, error)))
        return false;
    const MethodJob job = {.voxels = {.area = stream->area, .slices = step->slices},
                           .sinograms = stream->corrector.sinograms.rows,
                           .views = {0, stream->plan->geometry.views},
                           .starts_range = step->slices.first == step->volume.first,
                           .kept = step->kept,
                           .progress = stream->progress,
                           .out = direct ? stream->filling->voxels : stream->denoiser.noisy};
    const bool made = prepares ? prepared_run(&stream->prepared, job, error)
                               : stream->method.kind->run(&stream->method, stream->device, &job, error);
    if (!made || !leave_stage(stream->device, error)) return false;
    if (direct) return send_output(stream, step->slices.end, error);
    return stream->denoiser.kind ? denoise_and_finish(stream, step, error)
                                 : finish_slices(stream, job.out, step->slices, error);
}
