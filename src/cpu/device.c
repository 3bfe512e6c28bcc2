/* The CPU back end's table. Work is done as it is asked for, so there is nothing to order or wait for. */
#include "cpu/device.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/pages.h"

static bool count_devices(int *count, Error *error) {
    (void)error;
    *count = 1;
    return true;
}

static Device *open_device(int number, Error *error) {
    (void)number;
    CpuDevice *device = allocate(1, sizeof *device, error);
    if (!device) return NULL;
    device->device.backend = cpu_backend();
    device->stage = STAGE_NONE;
    snprintf(device->device.name, sizeof device->device.name, "CPU (%s)", cpu_vector_name());
    return &device->device;
}

static void destroy_ffts(CpuDevice *device) {
    fftwf_plan *const plans[] = {&device->filter_forward, &device->filter_inverse, &device->phase_forward,
                                 &device->phase_inverse};
    for (int i = 0; i < 4; i++) {
        if (*plans[i]) fftwf_destroy_plan(*plans[i]);
        *plans[i] = NULL;
    }
}

static void close_device(Device *device) {
    destroy_ffts(cpu_of(device));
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

Scratch cpu_take_scratch(const CpuDevice *device, int64_t bytes, Arena *arena) {
    const int64_t stride = round_up_int64(bytes, 64);
    return (Scratch){arena_take(arena, stride * pool_size(device->pool)), stride};
}

static void prepare(Device *base, const Plan *plan, const Workload *workload, Pool *pool, Arena *arena) {
    CpuDevice *device = cpu_of(base);
    destroy_ffts(device);
    device->plan = plan;
    device->pool = pool;
    cpu_prepare_filter(device, workload, arena);
    cpu_prepare_phase(device, workload, arena);
    cpu_prepare_sort(device, workload, arena);
    cpu_prepare_tv(device, arena);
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
    const Extent extent = {{0, 1}, copy->lines, (int)min_int64(copy->bytes / 16 + 1, INT_MAX), NULL};
    return cpu_each_line(device, &extent, copy_line, copy, error);
}

static bool order_lanes(Device *device, Lane lane, int fence, Error *error) {
    (void)device, (void)lane, (void)fence, (void)error;
    return true;
}

static bool wait_for_fence(Device *device, int fence, Error *error) {
    return order_lanes(device, LANE_COMPUTE, fence, error);
}

bool cpu_enter(Device *base, Stage stage, Error *error) {
    (void)error;
    CpuDevice *device = cpu_of(base);
    const double now = clock_seconds();
    timings_add(base->timings, device->stage, now - device->stage_started);
    device->stage = stage;
    device->stage_started = now;
    return true;
}

static bool drain(Device *device, Error *error) {
    return cpu_enter(device, STAGE_NONE, error);
}

static bool reconstruct(Device *device, const ReconstructJob *job, Error *error) {
    const int views = cpu_of(device)->plan->selection.views, chunk_views = cpu_of(device)->chunk_views;
    for (int slice = job->slices.first; slice < job->slices.end; slice += LANES)
        for (int view = 0; view < views; view += chunk_views) {
            Chunk chunk = {cpu_of(device),
                           job,
                           {slice, min_int(slice + LANES, job->slices.end)},
                           {view, min_int(view + chunk_views, views)}};
            if (!cpu_enter(device, STAGE_FILTER, error) || !cpu_filter_chunk(&chunk, error) ||
                !cpu_enter(device, STAGE_BACKPROJECT, error) || !cpu_backproject_chunk(&chunk, error))
                return false;
        }
    return true;
}

static Backend table = {
    .name = "cpu",
    .on_host = true,
    .best_slab = LANES,
    .count = count_devices,
    .open = open_device,
    .close = close_device,
    .free_bytes = free_bytes,
    .allocate = allocate_memory,
    .release = release_memory,
    .prepare = prepare,
    .transfer = transfer,
    .clear = clear,
    .upload = upload,
    .signal = order_lanes,
    .follow = order_lanes,
    .wait = wait_for_fence,
    .drain = drain,
    .enter = cpu_enter,
    .phase = cpu_phase,
    .blur = cpu_blur,
    .sort_columns = cpu_sort_columns,
    .reconstruct = reconstruct,
    .tv_pass = cpu_tv_pass,
};

static void complete_table(void) {
    cpu_add_pointwise_stages(&table);
}

const Backend *cpu_backend(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, complete_table);
    return &table;
}
