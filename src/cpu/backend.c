/* The CPU back end's table. Work is done as it is asked for, so there is nothing to order or wait for. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/pages.h"
#include "cpu/primitives.h"

static Device *open_device(int number, Error *error) {
    (void)number;
    CpuDevice *device = allocate(1, sizeof *device, error);
    if (!device) return NULL;
    device->device.backend = cpu_backend();
    snprintf(device->device.name, sizeof device->device.name, "CPU (%s)", cpu_vector_name());
    return &device->device;
}

static void close_device(Device *device) {
    fft_pair_destroy(&cpu_of(device)->filter_fft);
    fft_pair_destroy(&cpu_of(device)->phase_fft);
    free(device);
}

/* The host's cap is the only limit. */
static int64_t free_bytes(Device *device) {
    (void)device;
    return INT64_MAX / 2;
}

/* With RECON_DEBUG set, new memory holds NaN, so that a read before the first write shows in the result. */
static void *allocate_memory(Device *device, int64_t bytes, Error *error) {
    (void)device;
    void *memory = pages_allocate(bytes, error);
    if (memory && getenv("RECON_DEBUG")) memset(memory, 0xff, (size_t)bytes);
    return memory;
}

static void release_memory(Device *device, void *memory, int64_t bytes) {
    (void)device;
    pages_release(memory, bytes);
}

static bool transfer(Device *device, void *to, const void *from, int64_t bytes, Error *error) {
    (void)device, (void)error;
    memcpy(to, from, (size_t)bytes);
    return true;
}

static bool clear(Device *device, void *memory, int64_t bytes, Error *error) {
    (void)device, (void)error;
    memset(memory, 0, (size_t)bytes);
    return true;
}

static void copy_line(const void *job, int plane, int line, int thread) {
    (void)plane, (void)thread;
    const Copy *copy = job;
    memcpy((char *)copy->to + line * copy->to_stride, (const char *)copy->from + line * copy->from_stride,
           (size_t)copy->bytes);
}

static bool upload(Device *device, const Copy *copy, Error *error) {
    const Extent extent = {
        .planes = {0, 1}, .lines = copy->lines, .columns = (int)min_int64(copy->bytes / 16 + 1, INT_MAX)};
    return cpu_each_line(device, &extent, copy_line, copy, error);
}

static bool order_lanes(Device *device, Lane lane, int fence, Error *error) {
    (void)device, (void)lane, (void)fence, (void)error;
    return true;
}

static bool wait_for_fence(Device *device, int fence, Error *error) {
    return order_lanes(device, LANE_COMPUTE, fence, error);
}

static bool enter(Device *base, const char *stage, Error *error) {
    (void)error;
    CpuDevice *device = cpu_of(base);
    const double now = clock_seconds();
    timings_add(base->timings, device->stage, now - device->stage_started);
    device->stage = stage;
    device->stage_started = now;
    return true;
}

static bool drain(Device *device, Error *error) {
    return enter(device, NULL, error);
}

static const Backend TABLE = {
    .on_host = true,
    .best_slab = LANES,
    .best_side = 384,
    .open = open_device,
    .close = close_device,
    .free_bytes = free_bytes,
    .allocate = allocate_memory,
    .release = release_memory,
    .transfer = transfer,
    .clear = clear,
    .upload = upload,
    .signal = order_lanes,
    .follow = order_lanes,
    .wait = wait_for_fence,
    .drain = drain,
    .enter = enter,
    .pointwise = cpu_pointwise,
    .blur = cpu_blur,
    .mix_lines = cpu_mix_lines,
    .phase = cpu_phase,
    .sort = cpu_sort,
    .tv_passes = cpu_tv_passes,
    .filter = cpu_filter,
    .resample_views = cpu_resample_views,
    .backproject = cpu_backproject,
    .divergent = cpu_divergent,
    .project = cpu_project,
    .phase_scratch = cpu_phase_scratch,
    .sort_scratch = cpu_sort_scratch,
    .tv_scratch = cpu_tv_scratch,
    .filter_scratch = cpu_filter_scratch,
    .reserve_views = cpu_reserve_views,
    .reserve_projector = cpu_reserve_projector,
};

const Backend *cpu_backend(void) {
    return &TABLE;
}
