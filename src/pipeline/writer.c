#include "pipeline/writer.h"

#include "base/clock.h"
#include "base/stop.h"

static bool release(Slab *slab, Error *error) {
    return atomic_fetch_sub(&slab->unwritten, 1) > 1 || queue_push(slab->home, &slab, error);
}

static bool hand_over(const Writer *writer, int slice, const void *voxels, const unsigned long long *events,
                      Error *error) {
    const int64_t clipped = writer->type == VOXEL_FLOAT32 ? 0 : (int64_t)events[EVENT_LIMITED];
    const double started = clock_seconds();
    if (!writer->sink.take(writer->sink.context, slice, voxels, clipped, writer->number, error)) return false;
    timings_add(writer->timings, STAGE_WRITE, clock_seconds() - started);
    progress_advance(writer->progress);
    return true;
}

static bool write_slice(const Writer *writer, const SliceTask *task, Error *error) {
    Slab *slab = task->slab;
    Device *device = slab->device;
    const int64_t bytes = slab->voxels.plane_stride * voxel_bytes(writer->type);
    const char *voxels = (const char *)slab->voxels.base + task->slot * bytes;
    const unsigned long long *events = slab->events + (int64_t)task->slot * EVENT_KINDS;
    if (!writer->buffer) return hand_over(writer, task->slice, voxels, events, error) && release(slab, error);

    if (!device->backend->wait(device, slab->fence, error)) return false;
    const double started = clock_seconds();
    unsigned long long counts[EVENT_KINDS] = {0};
    if (!device->backend->download(device, writer->buffer, voxels, bytes, error)) return false;
    if (writer->type != VOXEL_FLOAT32 && !device->backend->download(device, counts, events, sizeof counts, error))
        return false;
    timings_add(writer->timings, STAGE_DOWNLOAD, clock_seconds() - started);
    return release(slab, error) && hand_over(writer, task->slice, writer->buffer, counts, error);
}

bool writer_run(const Writer *writer, Error *error) {
    for (;;) {
        SliceTask task;
        if (!queue_pop(writer->tasks, &task, error)) return false;
        if (!task.slab) return true;
        if (!keep_running(error) || !write_slice(writer, &task, error)) return false;
    }
}
