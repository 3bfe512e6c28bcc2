/* One read, cut into tasks so that no block is decoded twice, and run on a pool. */
#pragma once

#include <pthread.h>

#include "base/pool.h"
#include "scan/stack/stack.h"

/* Decoders that are not in use; it starts zeroed but for the lock. There are never more than the threads that have read
 * at one time. */
typedef struct {
    pthread_mutex_t lock;
    struct CachedDecoder *first;
} DecoderCache;

void decoder_cache_release(DecoderCache *decoders);

/* Starts zeroed but for task_bytes. */
struct ReadPlan {
    int64_t task_bytes; /* what one task should deliver, where the blocks are smaller */
    struct ReadTask *tasks;
    int task_count, task_capacity;
    Heap heap; /* for the picks of the tasks */
    DecoderCache *decoders;
};

bool read_plan_add(ReadPlan *plan, const Stack *stack, const StackRead *read, Error *error) MUST_CHECK;

/* With no pool, on the calling thread. */
bool read_plan_run(ReadPlan *plan, DecoderCache *decoders, Pool *pool, Error *error) MUST_CHECK;
void read_plan_release(ReadPlan *plan);

/* Reads the plane, on the calling thread, as far as its first pixel of another value. */
bool stack_plane_holds_only(const Stack *stack, int plane, float value, DecoderCache *decoders, bool *only,
                            Error *error) MUST_CHECK;

/* Whether it holds only zeros, or only the stack's fill value. */
bool stack_plane_is_blank(const Stack *stack, int plane, DecoderCache *decoders, bool *blank, Error *error) MUST_CHECK;
