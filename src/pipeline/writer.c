#include "pipeline/writer.h"

#include "base/clock.h"
#include "base/stop.h"

/* One task's voxels on their way out of a device. From a card, the next strip arrives while the sink has the one
 * before. */
typedef struct {
    const Writer *writer;
    Device *device;
    OutputBuffer *source; /* NULL once released */
    const char *voxels;
    int64_t bytes, strip_bytes;
    double waited;
} Download;

enum { PAGE_BYTES = 4096 };

/* A writer's buffer has the block's counts of clipped voxels, room for a copy of the corrector's events, and then two
 * strips, or the block if that is less. */
static int64_t strips_offset(const Plan *plan, int depth) {
    const int64_t row_events = corrector_event_count(plan) * (int64_t)sizeof(unsigned long long);
    return round_up_int64(event_bytes(depth) + row_events, PAGE_BYTES);
}

/* The whole chunks that come nearest to the sink's wish from below, and at least one. */
static int64_t chunk_strip_bytes(const Plan *plan, const Sink *sink, const PyramidLevel *level) {
    const int64_t chunk = chunk_voxels(level) * voxel_bytes(plan->type);
    return chunk * min_int64(max_int64(sink->strip_bytes / chunk, 1), chunks_across(level));
}

int64_t writer_buffer_bytes(const Plan *plan, const Sink *sink, int64_t line_bytes, int lines, int strip_lines) {
    int64_t strips = takes_chunks(sink) ? 0 : line_bytes * min_int(2 * strip_lines, lines * sink->depth);
    for (int i = 0; i < sink->pyramid.level_count; i++)
        strips = max_int64(strips, 2 * chunk_strip_bytes(plan, sink, &sink->pyramid.levels[i]));
    return strips_offset(plan, sink->depth) + round_up_int64(strips, PAGE_BYTES);
}

static bool release(Download *download, Error *error) {
    OutputBuffer *source = download->source;
    download->source = NULL;
    return atomic_fetch_sub(&source->unwritten, 1) > 1 || queue_push(source->home, &source, error);
}

static char *place_in_buffer(const Download *download, int64_t offset) {
    return download->writer->buffer + strips_offset(download->writer->plan, download->writer->sink.depth) +
           offset % (2 * download->strip_bytes);
}

static bool request_strip(const Download *download, int64_t offset, Error *error) {
    Device *device = download->device;
    return device->backend->download(device, place_in_buffer(download, offset), download->voxels + offset,
                                     min_int64(download->strip_bytes, download->bytes - offset), error);
}

/* A card's buffer is released as soon as the last strip has left it. */
static bool fetch_strip(void *source, Strip *strip, Error *error) {
    Download *download = source;
    strip->bytes = min_int64(download->strip_bytes, download->bytes - strip->offset);
    strip->voxels = download->voxels + strip->offset;
    if (strip->bytes == 0 || !download->writer->buffer) return true;
    strip->voxels = place_in_buffer(download, strip->offset);
    const int64_t end = strip->offset + strip->bytes;
    const double started = clock_seconds();
    const bool ok = download->device->backend->await_downloads(download->device, error) &&
                    (end < download->bytes ? request_strip(download, end, error) : release(download, error));
    download->waited += clock_seconds() - started;
    return ok;
}

/* Those that show these slices and no earlier one, so that each row is counted once. */
static Span own_sinograms(const Plan *plan, Span block) {
    const Rectangle area = grid_area(&plan->geometry.grid);
    Span sinograms = geometry_footprint(&plan->geometry, (Box){.area = area, .slices = block}).sinograms;
    if (block.first > 0)
        sinograms.first =
            max_int(sinograms.first,
                    geometry_footprint(&plan->geometry, (Box){.area = area, .slices = {0, block.first}}).sinograms.end);
    return sinograms;
}

/* Asks for the block's part of the corrector's events, at the same places in `copy`. */
static bool request_row_events(const Plan *plan, const WriteTask *task, unsigned long long *copy, Error *error) {
    Device *device = task->buffer->device;
    for (int i = 0; i < plan->corrections.frame_count; i++) {
        const Span span = corrector_event_span(plan, i, own_sinograms(plan, task->block));
        if (span_length(span) > 0 &&
            !device->backend->download(device, copy + span.first, task->buffer->row_events + span.first,
                                       span_length(span) * (int64_t)sizeof *copy, error))
            return false;
    }
    return true;
}

static bool hand_over(const Writer *writer, const WriteTask *task, Download *download, Error *error) {
    Device *device = download->device;
    const int counted = writer->plan->type == VOXEL_FLOAT32 ? 0 : span_length(task->block);
    const unsigned long long *counts =
        task->buffer->events + (int64_t)(task->block.first - task->buffer->voxels.origin) * EVENT_KINDS;
    const unsigned long long *row_events = task->row == 0 ? task->buffer->row_events : NULL;
    if (writer->buffer) {
        unsigned long long *copy = (void *)(writer->buffer + event_bytes(writer->sink.depth));
        if ((counted && !device->backend->download(device, writer->buffer, counts, event_bytes(counted), error)) ||
            (row_events && !request_row_events(writer->plan, task, copy, error)) || !request_strip(download, 0, error))
            return false;
        counts = (const void *)writer->buffer;
        if (row_events) row_events = copy;
    }
    Strips strips = {.fetch = fetch_strip, .source = download};
    if (!strips_advance(&strips, error)) return false;
    int64_t clipped = 0, events[EVENT_KINDS] = {0};
    if (row_events) {
        corrector_sum_events(writer->plan, row_events, own_sinograms(writer->plan, task->block), events);
        if (!writer->sink.take_events(writer->sink.context, task->block, events, error)) return false;
    }
    for (int i = 0; i < counted; i++) clipped += (int64_t)counts[i * EVENT_KINDS + EVENT_LIMITED];
    const Sink *sink = &writer->sink;
    if (!takes_chunks(sink)) return sink->take(sink->context, task->block, &strips, clipped, writer->number, error);
    return sink->take_chunks(sink->context, pyramid_row(&sink->pyramid, task->block, task->row), &strips, clipped,
                             error);
}

static Download plan_download(const Writer *writer, const WriteTask *task) {
    const Sink *sink = &writer->sink;
    const Planes *planes = &task->buffer->voxels;
    const int64_t voxel = voxel_bytes(writer->plan->type);
    Download download = {
        .writer = writer, .device = task->buffer->device, .source = task->buffer, .voxels = planes->base};
    if (takes_chunks(sink)) {
        const ChunkRow row = pyramid_row(&sink->pyramid, task->block, task->row);
        const PyramidLevel *level = &sink->pyramid.levels[row.level];
        const int block = (task->block.first - planes->origin) / sink->depth;
        download.voxels += voxel_offset(level, block * level->chunk_depth, row.row * level->chunk_height, 0) * voxel;
        download.bytes = chunk_row_voxels(level) * voxel;
        download.strip_bytes = chunk_strip_bytes(writer->plan, sink, level);
    } else {
        download.voxels += line_offset(planes, task->block.first, 0) * voxel;
        download.bytes = span_length(task->block) * planes->plane_stride * voxel;
        download.strip_bytes = writer->strip_lines * planes->line_stride * voxel;
    }
    return download;
}

static bool write_block(const Writer *writer, const WriteTask *task, Error *error) {
    Device *device = task->buffer->device;
    Download download = plan_download(writer, task);
    if (!device->backend->wait(device, task->buffer->fence, error)) return false;
    const double started = clock_seconds();
    bool ok = hand_over(writer, task, &download, error);
    /* A sink that fails, or has the slice already, leaves a strip under way. */
    Error secondary;
    if (writer->buffer && download.source) ok = device->backend->await_downloads(device, ok ? error : &secondary) && ok;
    if (!ok || (download.source && !release(&download, error))) return false;
    if (writer->buffer) timings_add(writer->timings, "download", download.waited);
    timings_add(writer->timings, "write", clock_seconds() - started - download.waited);
    if (task->row + 1 >= writer->sink.pyramid.row_count) progress_advance(writer->progress, span_length(task->block));
    return true;
}

bool writer_run(const Writer *writer, Error *error) {
    for (;;) {
        WriteTask task;
        if (!queue_pop(writer->tasks, &task, error)) return false;
        if (!task.buffer) return true;
        if (!keep_running(error) || !write_block(writer, &task, error)) return false;
    }
}
