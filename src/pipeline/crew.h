/* The workers' devices and buffers. They outlast a run, so many scans share one start of CUDA. */
#ifndef RECON_PIPELINE_CREW_H
#define RECON_PIPELINE_CREW_H

#include <pthread.h>

#include "backend/arena.h"

typedef struct {
    Device *device;
    int sharers; /* workers on its card, of all ranks, itself included */
    Arena memory, staging;
} Member;

typedef struct {
    BackendKind backend;
    DeviceList devices;
    int local_index, local_count; /* this process among those that share the node's GPUs */
} CrewRequest;

enum { MAX_CREW_NOTES = 16 };

typedef struct {
    CrewRequest request;
    bool asked, started, has_helper;
    pthread_t helper;                 /* opens or closes the devices */
    Error error;                      /* why it has not started */
    char notes[MAX_CREW_NOTES][1024]; /* warnings for every run that uses it */
    int note_count;

    const Backend *backend;
    int count;
    Member members[MAX_WORKERS];
} Crew;

/* Call before the process has a second thread: it sets environment variables. */
void crew_prepare_environment(void);

/* Opens the devices in the background, unless the crew was last asked for the same. */
void crew_ask(Crew *crew, const CrewRequest *request);

/* Waits for them, and warns of a fall-back to the CPU and of cards left out. */
bool crew_wait(Crew *crew, Error *error) MUST_CHECK;

BackendKind crew_kind(const Crew *crew);

/* Closes the devices in the background. crew_dismiss() or crew_ask() completes that. */
void crew_begin_dismissal(Crew *crew);
void crew_dismiss(Crew *crew);

#endif
