/* The workers' devices and buffers. They outlast a run, so many scans share one start of CUDA. */
#pragma once

#include <pthread.h>

#include "backend/arena.h"
#include "params/settings.h"

typedef struct {
    Device *device;
    int sharers; /* workers on its card, of all ranks, itself included */
    Arena memory, staging;
} OpenDevice;

typedef struct {
    BackendKind backend;
    DeviceList devices;
    int local_index, local_count; /* this process among those that share the node's GPUs */
    int gpus_per_task;            /* as asked of the launcher, or 0 */
} DeviceRequest;

/* The cards that this process opens, of the `visible` ones, and the number of workers of all ranks on each. */
typedef struct {
    DeviceList cards;
    int sharers[MAX_WORKERS];
} CardShare;
CardShare devices_share_cards(const DeviceRequest *request, int visible);

enum { MAX_DEVICE_NOTES = 16 };

typedef struct {
    DeviceRequest request;
    bool asked, started, has_helper;
    pthread_t helper;                   /* opens or closes the devices */
    Error error;                        /* why it has not started */
    char notes[MAX_DEVICE_NOTES][1024]; /* warnings for every run that uses it */
    int note_count;

    const Backend *backend;
    int count;
    OpenDevice list[MAX_WORKERS];
} Devices;

/* Call before the process has a second thread: it sets environment variables. */
void devices_prepare_environment(void);

/* Opens the devices in the background, unless the last request was the same. */
void devices_request(Devices *devices, const DeviceRequest *request);

/* Waits for them, and warns of a fall-back to the CPU and of cards left out. */
bool devices_wait(Devices *devices, Error *error) MUST_CHECK;

BackendKind devices_kind(const Devices *devices);

void devices_free_buffers(Devices *devices);

/* Closes the devices in the background. devices_close() or devices_request() completes that. */
void devices_begin_closing(Devices *devices);
void devices_close(Devices *devices);
