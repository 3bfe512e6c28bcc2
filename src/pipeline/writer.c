#include "pipeline/writer.h"

#include "base/clock.h"
#include "base/stop.h"

enum { COUNTS_BYTES = 4096 };

/* One slice on its way out of its slab. From a card, the next strip arrives while the sink has the one before. */
typedef struct {
    const Writer *writer;
    Device *device;
    Slab *slab; /* NULL once released */
    const char *voxels;
    int64_t bytes, strip_bytes;
    double waited;
} Departure;

/* A page for the slice's counts, then two strips, or the slice if that is less. */
int64_t writer_buffer_bytes(int64_t line_bytes, int lines, int strip_lines) {
    return COUNTS_BYTES + round_up_int64(line_bytes * min_int(2 * strip_lines, lines), COUNTS_BYTES);
}

static bool release(Departure *departure, Error *error) {
    Slab *slab = departure->slab;
    departure->slab = NULL;
    return atomic_fetch_sub(&slab->unwritten, 1) > 1 || queue_push(slab->home, &slab, error);
}

static char *place_in_buffer(const Departure *departure, int64_t offset) {
    return departure->writer->buffer + COUNTS_BYTES + offset % (2 * departure->strip_bytes);
}

static bool request_strip(const Departure *departure, int64_t offset, Error *error) {
    Device *device = departure->device;
    return device->backend->download(device, place_in_buffer(departure, offset), departure->voxels + offset,
                                     min_int64(departure->strip_bytes, departure->bytes - offset), error);
}

/* A card's slab is released as soon as the last strip has left it. */
static bool fetch_strip(void *source, Strip *strip, Error *error) {
    Departure *departure = source;
    strip->bytes = min_int64(departure->strip_bytes, departure->bytes - strip->offset);
    strip->voxels = departure->voxels + strip->offset;
    if (strip->bytes == 0 || !departure->writer->buffer) return true;
    strip->voxels = place_in_buffer(departure, strip->offset);
    const int64_t end = strip->offset + strip->bytes;
    const double started = clock_seconds();
    const bool ok = departure->device->backend->await_downloads(departure->device, error) &&
                    (end < departure->bytes ? request_strip(departure, end, error) : release(departure, error));
    departure->waited += clock_seconds() - started;
    return ok;
}

static bool hand_over(const Writer *writer, const SliceTask *task, Departure *departure, Error *error) {
    Device *device = departure->device;
    const bool counted = writer->type != VOXEL_FLOAT32;
    const unsigned long long *counts = task->slab->events + (int64_t)task->slot * EVENT_KINDS;
    if (writer->buffer) {
        if ((counted &&
             !device->backend->download(device, writer->buffer, counts, EVENT_KINDS * sizeof *counts, error)) ||
            !request_strip(departure, 0, error))
            return false;
        counts = (const void *)writer->buffer;
    }
    Strips strips = {.fetch = fetch_strip, .source = departure};
    return strips_advance(&strips, error) &&
           writer->sink.take(writer->sink.context, task->slice, &strips, counted ? (int64_t)counts[EVENT_LIMITED] : 0,
                             writer->number, error);
}

static bool write_slice(const Writer *writer, const SliceTask *task, Error *error) {
    Device *device = task->slab->device;
    const Planes *planes = &task->slab->voxels;
    const int64_t voxel = voxel_bytes(writer->type), bytes = planes->plane_stride * voxel;
    Departure departure = {.writer = writer,
                           .device = device,
                           .slab = task->slab,
                           .voxels = (const char *)planes->base + task->slot * bytes,
                           .bytes = bytes,
                           .strip_bytes = writer->strip_lines * planes->line_stride * voxel};
    if (!device->backend->wait(device, task->slab->fence, error)) return false;
    const double started = clock_seconds();
    bool ok = hand_over(writer, task, &departure, error);
    /* A sink that fails, or has the slice already, leaves a strip under way. */
    Error secondary;
    if (writer->buffer && departure.slab) ok = device->backend->await_downloads(device, ok ? error : &secondary) && ok;
    if (!ok || (departure.slab && !release(&departure, error))) return false;
    if (writer->buffer) timings_add(writer->timings, STAGE_DOWNLOAD, departure.waited);
    timings_add(writer->timings, STAGE_WRITE, clock_seconds() - started - departure.waited);
    progress_advance(writer->progress);
    return true;
}

bool writer_run(const Writer *writer, Error *error) {
    for (;;) {
        SliceTask task;
        if (!queue_pop(writer->tasks, &task, error)) return false;
        if (!task.slab) return true;
        if (!keep_running(error) || !write_slice(writer, &task, error)) return false;
    }
}
