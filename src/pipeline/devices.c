#include "pipeline/devices.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"

static void add_note(Devices *devices, const char *what, const Error *cause) {
    if (devices->note_count < MAX_DEVICE_NOTES)
        snprintf(devices->notes[devices->note_count++], sizeof devices->notes[0], "%s: %.900s", what, cause->message);
}

static bool add_device(Devices *devices, int number, int sharers, Error *error) {
    Device *device = devices->backend->open(number, error);
    if (!device) return false;
    OpenDevice *open = &devices->list[devices->count++];
    open->device = device;
    open->sharers = sharers;
    open->memory = (Arena){.device = device};
    open->staging = (Arena){.device = device, .staging = true};
    return true;
}

/* Ranks on a node take the cards in turn; with more ranks than cards, several share each. A rank that sees no more
 * cards than it asked for has them to itself. With --gpu-bind=none it sees those of the other ranks too. */
CardShare devices_share_cards(const DeviceRequest *request, int visible) {
    DeviceList all = request->devices;
    if (all.count == 0)
        for (; all.count < min_int(visible, MAX_WORKERS); all.count++) all.numbers[all.count] = all.count;
    const int ranks = visible <= request->gpus_per_task ? 1 : request->local_count;
    const int groups = max_int(min_int(ranks, all.count), 1);
    CardShare share = {0};
    for (int i = request->local_index % groups; i < all.count; i += groups) {
        for (int j = 0; j < all.count; j++)
            if (all.numbers[j] == all.numbers[i]) share.sharers[share.cards.count] += divide_up(ranks, groups);
        share.cards.numbers[share.cards.count++] = all.numbers[i];
    }
    return share;
}

static bool open_cards(Devices *devices, int visible, Error *error) {
    const CardShare share = devices_share_cards(&devices->request, visible);
    for (int i = 0; i < share.cards.count; i++)
        if (!add_device(devices, share.cards.numbers[i], share.sharers[i], error))
            add_note(devices, "a card is left out", error);
    if (devices->count == 0) devices->note_count = 0;
    return devices->count > 0;
}

static bool start_cuda(Devices *devices, Error *error) {
    devices->backend = cuda_backend();
    if (!devices->backend) return FAIL(error, STATUS_FAILED, "this recon was built without CUDA");
    int visible;
    if (!devices->backend->count(&visible, error)) return false;
    const DeviceList cards = devices->request.devices;
    for (int i = 0; i < cards.count; i++)
        if (cards.numbers[i] >= visible)
            return FAIL(error, STATUS_USAGE,
                        "run.devices names GPU %d, but only 0 to %d are visible; check it and CUDA_VISIBLE_DEVICES",
                        cards.numbers[i], visible - 1);
    return open_cards(devices, visible, error);
}

static bool start_cpu(Devices *devices, int workers, Error *error) {
    devices->backend = cpu_backend();
    for (int i = 0; i < workers; i++)
        if (!add_device(devices, 0, 1, error)) return false;
    return true;
}

static bool start_backend(Devices *devices, Error *error) {
    const DeviceRequest *request = &devices->request;
    if (request->backend == BACKEND_CPU) return start_cpu(devices, max_int(request->devices.count, 1), error);
    if (start_cuda(devices, error)) return true;
    if (error->status == STATUS_USAGE) return false;
    if (request->backend == BACKEND_CUDA) {
        const Error cause = *error;
        return FAIL(error, STATUS_FAILED, "run.backend = cuda, but %s; run on a GPU node, or set run.backend = cpu",
                    cause.message);
    }
    add_note(devices, "running on the CPU, which is much slower than a GPU", error);
    return start_cpu(devices, 1, error);
}

static void *start(void *argument) {
    Devices *devices = argument;
    devices->started = start_backend(devices, &devices->error);
    return NULL;
}

static void *close_devices(void *argument) {
    Devices *devices = argument;
    for (int i = 0; i < devices->count; i++) {
        arena_free(&devices->list[i].staging);
        arena_free(&devices->list[i].memory);
        devices->backend->close(devices->list[i].device);
    }
    devices->count = 0;
    return NULL;
}

static void start_helper(Devices *devices, void *(*job)(void *devices)) {
    devices->has_helper = pthread_create(&devices->helper, NULL, job, devices) == 0;
    if (!devices->has_helper) job(devices);
}

static void join_helper(Devices *devices) {
    if (devices->has_helper) pthread_join(devices->helper, NULL);
    devices->has_helper = false;
}

/* A worker has one stream of kernels. Each of the eight queues that CUDA would make for them costs about 8 ms at the
 * start and 5 ms at the exit. */
void devices_prepare_environment(void) {
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
}

static bool same_request(const DeviceRequest *a, const DeviceRequest *b) {
    return a->backend == b->backend && a->devices.count == b->devices.count &&
           memcmp(a->devices.numbers, b->devices.numbers, (size_t)a->devices.count * sizeof(int)) == 0;
}

void devices_request(Devices *devices, const DeviceRequest *request) {
    if (devices->asked && same_request(&devices->request, request)) return;
    devices_close(devices);
    devices->request = *request;
    devices->asked = true;
    start_helper(devices, start);
}

bool devices_wait(Devices *devices, Error *error) {
    join_helper(devices);
    for (int i = 0; i < devices->note_count; i++) log_warning("%s", devices->notes[i]);
    if (!devices->started) *error = devices->error;
    return devices->started;
}

BackendKind devices_kind(const Devices *devices) {
    return devices->backend->on_host ? BACKEND_CPU : BACKEND_CUDA;
}

void devices_free_buffers(Devices *devices) {
    for (int i = 0; i < devices->count; i++) {
        arena_free(&devices->list[i].staging);
        arena_free(&devices->list[i].memory);
    }
}

void devices_begin_closing(Devices *devices) {
    join_helper(devices);
    devices->asked = false;
    start_helper(devices, close_devices);
}

void devices_close(Devices *devices) {
    join_helper(devices);
    close_devices(devices);
    devices->note_count = 0;
    devices->asked = devices->started = false;
}
