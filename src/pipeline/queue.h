/* Bounded queues between the pipeline's threads. The first failure anywhere releases everyone who waits. */
#pragma once

#include <pthread.h>
#include <stddef.h>

#include "base/error.h"

typedef struct Queue Queue;

/* Queues that fail together. */
typedef struct {
    pthread_mutex_t lock;
    Queue *first;
    bool failed;
    Error error; /* the first, when `failed` */
} QueueGroup;

void queue_group_init(QueueGroup *group);
void queue_group_fail(QueueGroup *group, const Error *error);

/* Frees its queues. */
void queue_group_destroy(QueueGroup *group);

Queue *queue_create(QueueGroup *group, int capacity, size_t item_size, Error *error) MUST_CHECK;

/* Both wait, and are false, with the group's error, once it has failed. */
bool queue_push(Queue *queue, const void *item, Error *error) MUST_CHECK;
bool queue_pop(Queue *queue, void *item, Error *error) MUST_CHECK;
