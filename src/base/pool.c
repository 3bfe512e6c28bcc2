#include "base/pool.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "base/stop.h"

/* Lives on the stack of the caller of pool_run(). It is in the pool's list while items remain to be started. */
typedef struct Loop {
    PoolTask task;
    void *context;
    int count, started, running, failed_item;
    bool yields;
    Error *error;
    struct Loop *next;
} Loop;

struct Pool {
    pthread_mutex_t lock;
    pthread_cond_t work_arrived, loop_ended;
    Loop *loops;
    bool closing;
    int size, numbered;
    pthread_t *threads;
};

static _Thread_local bool caller_yields;

void pool_let_others_first(void) {
    caller_yields = true;
}

static void unlist(Pool *pool, const Loop *loop) {
    for (Loop **link = &pool->loops; *link; link = &(*link)->next)
        if (*link == loop) {
            *link = loop->next;
            return;
        }
}

/* Called, and returns, with the lock held. */
static void run_next_item(Pool *pool, int thread) {
    Loop *loop = pool->loops;
    const int item = loop->started++;
    loop->running++;
    if (loop->started == loop->count) unlist(pool, loop);
    pthread_mutex_unlock(&pool->lock);
    Error error;
    const bool ok = keep_running(&error) && loop->task(loop->context, item, thread, &error);
    pthread_mutex_lock(&pool->lock);
    if (!ok && item < loop->failed_item) {
        loop->failed_item = item;
        *loop->error = error;
        loop->started = loop->count;
        unlist(pool, loop);
    }
    if (--loop->running == 0 && loop->started == loop->count) pthread_cond_broadcast(&pool->loop_ended);
}

static void *serve(void *argument) {
    Pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    const int thread = pool->numbered++;
    while (!pool->closing) {
        if (pool->loops)
            run_next_item(pool, thread);
        else
            pthread_cond_wait(&pool->work_arrived, &pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

Pool *pool_create(int threads, Error *error) {
    Pool *pool = allocate(1, sizeof *pool, error);
    if (!pool) return NULL;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->work_arrived, NULL);
    pthread_cond_init(&pool->loop_ended, NULL);
    pool->threads = allocate(threads, sizeof *pool->threads, error);
    for (; pool->threads && pool->size < threads; pool->size++) {
        const int cause = pthread_create(&pool->threads[pool->size], NULL, serve, pool);
        if (cause == 0) continue;
        error_set(error, STATUS_FAILED, "cannot start %d threads: %s; lower run.threads", threads, strerror(cause));
        break;
    }
    if (pool->threads && pool->size == threads) return pool;
    pool_destroy(pool);
    return NULL;
}

void pool_destroy(Pool *pool) {
    if (!pool) return;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->work_arrived);
    pthread_mutex_unlock(&pool->lock);
    for (int i = 0; i < pool->size; i++) pthread_join(pool->threads[i], NULL);
    free(pool->threads);
    free(pool);
}

int pool_size(const Pool *pool) {
    return pool->size;
}

bool pool_run(Pool *pool, int count, PoolTask task, void *context, Error *error) {
    for (int item = 0; !pool && item < count; item++)
        if (!keep_running(error) || !task(context, item, 0, error)) return false;
    if (!pool || count <= 0) return true;
    Loop loop = {.task = task, .context = context, .count = count, .failed_item = count, .error = error};
    loop.yields = caller_yields;
    pthread_mutex_lock(&pool->lock);
    Loop **tail = &pool->loops;
    while (*tail && (loop.yields || !(*tail)->yields)) tail = &(*tail)->next;
    loop.next = *tail;
    *tail = &loop;
    pthread_cond_broadcast(&pool->work_arrived);
    while (loop.started < count || loop.running > 0) pthread_cond_wait(&pool->loop_ended, &pool->lock);
    unlist(pool, &loop);
    pthread_mutex_unlock(&pool->lock);
    return loop.failed_item == count;
}

typedef struct {
    PoolTask task;
    void *context;
    int64_t items, batches;
} Batches;

static bool run_batch(void *context, int batch, int thread, Error *error) {
    const Batches *all = context;
    for (int64_t item = batch * all->items / all->batches; item < (batch + 1) * all->items / all->batches; item++)
        if (!all->task(all->context, (int)item, thread, error)) return false;
    return true;
}

bool pool_run_batched(Pool *pool, int count, PoolTask task, void *context, Error *error) {
    const int batches = min_int(count, pool ? 2 * pool->size : 1);
    return pool_run(pool, batches, run_batch, &(Batches){task, context, count, batches}, error);
}
