#include "pipeline/queue.h"

#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"

struct Queue {
    Hub *hub;
    Queue *next;
    pthread_cond_t has_item, has_room;
    size_t item_size, capacity, first, count;
    char items[];
};

void hub_init(Hub *hub) {
    *hub = (Hub){0};
    pthread_mutex_init(&hub->lock, NULL);
}

void hub_fail(Hub *hub, const Error *error) {
    pthread_mutex_lock(&hub->lock);
    if (!hub->failed) hub->error = *error;
    hub->failed = true;
    for (Queue *queue = hub->queues; queue; queue = queue->next) {
        pthread_cond_broadcast(&queue->has_item);
        pthread_cond_broadcast(&queue->has_room);
    }
    pthread_mutex_unlock(&hub->lock);
}

void hub_destroy(Hub *hub) {
    while (hub->queues) {
        Queue *queue = hub->queues;
        hub->queues = queue->next;
        pthread_cond_destroy(&queue->has_item);
        pthread_cond_destroy(&queue->has_room);
        free(queue);
    }
    pthread_mutex_destroy(&hub->lock);
}

Queue *queue_create(Hub *hub, int capacity, size_t item_size, Error *error) {
    Queue *queue = allocate(1, sizeof *queue + (size_t)capacity * item_size, error);
    if (!queue) return NULL;
    *queue = (Queue){.hub = hub, .next = hub->queues, .item_size = item_size, .capacity = (size_t)capacity};
    pthread_cond_init(&queue->has_item, NULL);
    pthread_cond_init(&queue->has_room, NULL);
    hub->queues = queue;
    return queue;
}

static bool unlock_and_report(Hub *hub, Error *error) {
    const bool failed = hub->failed;
    if (failed) *error = hub->error;
    pthread_mutex_unlock(&hub->lock);
    return !failed;
}

bool queue_push(Queue *queue, const void *item, Error *error) {
    Hub *hub = queue->hub;
    pthread_mutex_lock(&hub->lock);
    while (!hub->failed && queue->count == queue->capacity) pthread_cond_wait(&queue->has_room, &hub->lock);
    if (!hub->failed) {
        memcpy(queue->items + (queue->first + queue->count++) % queue->capacity * queue->item_size, item,
               queue->item_size);
        pthread_cond_signal(&queue->has_item);
    }
    return unlock_and_report(hub, error);
}

bool queue_pop(Queue *queue, void *item, Error *error) {
    Hub *hub = queue->hub;
    pthread_mutex_lock(&hub->lock);
    while (!hub->failed && queue->count == 0) pthread_cond_wait(&queue->has_item, &hub->lock);
    if (!hub->failed) {
        memcpy(item, queue->items + queue->first * queue->item_size, queue->item_size);
        queue->first = (queue->first + 1) % queue->capacity;
        queue->count--;
        pthread_cond_signal(&queue->has_room);
    }
    return unlock_and_report(hub, error);
}
