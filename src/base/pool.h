/* A thread pool for loops whose items are independent. Several threads may run loops on one pool at once. */
#pragma once

#include "base/error.h"

typedef struct Pool Pool;

/* `thread` is below pool_size(), and no two items that run at the same time share it: it may index scratch space. */
typedef bool (*PoolTask)(void *context, int item, int thread, Error *error);

Pool *pool_create(int threads, Error *error) MUST_CHECK;
void pool_destroy(Pool *pool);
int pool_size(const Pool *pool);

/* Runs items 0 to count - 1 and waits. Stops at a failure or a signal, and reports the lowest item that failed.
 * A task must not start a loop on its own pool. With no pool, the calling thread runs the items. */
bool pool_run(Pool *pool, int count, PoolTask task, void *context, Error *error) MUST_CHECK;

/* From now on this thread's loops wait behind those of threads that have not called this. */
void pool_let_others_first(void);

/* The same for items of a few microseconds, which would spend longer on the pool's lock: a thread takes many at once.
 */
bool pool_run_batched(Pool *pool, int count, PoolTask task, void *context, Error *error) MUST_CHECK;
