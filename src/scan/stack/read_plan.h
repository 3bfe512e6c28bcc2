/* One read, cut into tasks so that no block is decoded twice, and run on a pool. */
#pragma once

#include <pthread.h>

#include "base/pool.h"
#include "scan/stack/stack.h"

/* Decoders that are not in use. There are never more than the threads that have read at one time. */
typedef struct {
    pthread_mutex_t lock;
    struct ShelvedDecoder *first;
} DecoderShelf;

void decoder_shelf_init(DecoderShelf *shelf);
void decoder_shelf_release(DecoderShelf *shelf);

/* Starts zeroed but for task_bytes. */
struct ReadPlan {
    int64_t task_bytes; /* what one task should deliver, where the blocks are smaller */
    struct ReadTask *tasks;
    int task_count, task_capacity;
    struct PickList *pick_lists;
    DecoderShelf *shelf;
};

/* Room for picks that lasts as long as the plan. */
Pick *read_plan_picks(ReadPlan *plan, int count, Error *error) MUST_CHECK;
bool read_plan_add(ReadPlan *plan, const Stack *stack, const StackRead *request, Error *error) MUST_CHECK;

/* With no pool, on the calling thread. */
bool read_plan_run(ReadPlan *plan, DecoderShelf *shelf, Pool *pool, Error *error) MUST_CHECK;
void read_plan_release(ReadPlan *plan);

bool bytes_are_zero(const uint8_t *bytes, int64_t count);

/* Reads the plane, on the calling thread, as far as its first pixel that is not zero. */
bool stack_plane_is_blank(const Stack *stack, int plane, DecoderShelf *shelf, bool *blank, Error *error) MUST_CHECK;
