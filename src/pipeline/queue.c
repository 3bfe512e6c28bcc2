#include "pipeline/queue.h"

#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"

struct Queue {
    QueueGroup *group;
    Queue *next;
    pthread_cond_t has_item, has_room;
    size_t item_size, capacity, first, count;
    char items[];
};

void queue_group_init(QueueGroup *group) {
    *group = (QueueGroup){0};
    pthread_mutex_init(&group->lock, NULL);
}

void queue_group_fail(QueueGroup *group, const Error *error) {
    pthread_mutex_lock(&group->lock);
    if (!group->failed) group->error = *error;
    group->failed = true;
    for (Queue *queue = group->first; queue; queue = queue->next) {
        pthread_cond_broadcast(&queue->has_item);
        pthread_cond_broadcast(&queue->has_room);
    }
    pthread_mutex_unlock(&group->lock);
}

void queue_group_destroy(QueueGroup *group) {
    while (group->first) {
        Queue *queue = group->first;
        group->first = queue->next;
        pthread_cond_destroy(&queue->has_item);
        pthread_cond_destroy(&queue->has_room);
        free(queue);
    }
    pthread_mutex_destroy(&group->lock);
}

Queue *queue_create(QueueGroup *group, int capacity, size_t item_size, Error *error) {
    Queue *queue = allocate(1, sizeof *queue + (size_t)capacity * item_size, error);
    if (!queue) return NULL;
    *queue = (Queue){.group = group, .next = group->first, .item_size = item_size, .capacity = (size_t)capacity};
    pthread_cond_init(&queue->has_item, NULL);
    pthread_cond_init(&queue->has_room, NULL);
    group->first = queue;
    return queue;
}

static bool unlock_and_report(QueueGroup *group, Error *error) {
    const bool failed = group->failed;
    if (failed) *error = group->error;
    pthread_mutex_unlock(&group->lock);
    return !failed;
}

bool queue_push(Queue *queue, const void *item, Error *error) {
    QueueGroup *group = queue->group;
    pthread_mutex_lock(&group->lock);
    while (!group->failed && queue->count == queue->capacity) pthread_cond_wait(&queue->has_room, &group->lock);
    if (!group->failed) {
        memcpy(queue->items + (queue->first + queue->count++) % queue->capacity * queue->item_size, item,
               queue->item_size);
        pthread_cond_signal(&queue->has_item);
    }
    return unlock_and_report(group, error);
}

bool queue_pop(Queue *queue, void *item, Error *error) {
    QueueGroup *group = queue->group;
    pthread_mutex_lock(&group->lock);
    while (!group->failed && queue->count == 0) pthread_cond_wait(&queue->has_item, &group->lock);
    if (!group->failed) {
        memcpy(item, queue->items + queue->first * queue->item_size, queue->item_size);
        queue->first = (queue->first + 1) % queue->capacity;
        queue->count--;
        pthread_cond_signal(&queue->has_room);
    }
    return unlock_and_report(group, error);
}
