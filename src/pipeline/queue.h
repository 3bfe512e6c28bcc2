/* Bounded queues between the pipeline's threads. The first failure anywhere releases everyone who waits. */
#ifndef RECON_PIPELINE_QUEUE_H
#define RECON_PIPELINE_QUEUE_H

#include <pthread.h>
#include <stddef.h>

#include "base/error.h"

typedef struct Queue Queue;

typedef struct {
    pthread_mutex_t lock;
    Queue *queues;
    bool failed;
    Error error; /* the first, when `failed` */
} Hub;

void hub_init(Hub *hub);
void hub_fail(Hub *hub, const Error *error);

/* Frees its queues. */
void hub_destroy(Hub *hub);

Queue *queue_create(Hub *hub, int capacity, size_t item_size, Error *error) MUST_CHECK;

/* Both wait, and are false, with the hub's error, once it has failed. */
bool queue_push(Queue *queue, const void *item, Error *error) MUST_CHECK;
bool queue_pop(Queue *queue, void *item, Error *error) MUST_CHECK;

#endif
