#include "run/concurrent.h"

#include <fftw3.h>
#include <stdlib.h>

#include "base/findings.h"

enum { NO_TASK = INT_MAX };

typedef struct {
    const Run *model;
    ConcurrentTask task;
    void *context;
    int at_once;
    Turn *turns; /* per thread */
    const Turn *holder;
    pthread_mutex_t lock;
    pthread_cond_t changed;
} Tasks;

struct Turn {
    Tasks *tasks;
    int index;     /* of the thread's task until its turn has ended; else NO_TASK */
    Resources own; /* the pool and the caps, without devices */
};

static bool must_wait(const Turn *turn) {
    const Tasks *tasks = turn->tasks;
    for (int i = 0; i < tasks->at_once; i++)
        if (tasks->turns[i].index < turn->index) return true;
    return tasks->holder != NULL;
}

void turn_take(Run *run) {
    Turn *turn = run->turn;
    if (!turn || run->resources != &turn->own) return;
    Tasks *tasks = turn->tasks;
    pthread_mutex_lock(&tasks->lock);
    while (must_wait(turn)) pthread_cond_wait(&tasks->changed, &tasks->lock);
    tasks->holder = turn;
    pthread_mutex_unlock(&tasks->lock);
    run->resources = tasks->model->resources;
    run->resources->timings = turn->own.timings;
}

static void set_task(Turn *turn, int index) {
    Tasks *tasks = turn->tasks;
    pthread_mutex_lock(&tasks->lock);
    if (tasks->holder == turn) {
        tasks->model->resources->timings = NULL;
        tasks->holder = NULL;
    }
    turn->index = index;
    pthread_cond_broadcast(&tasks->changed);
    pthread_mutex_unlock(&tasks->lock);
}

void turn_end(Run *run) {
    if (!run->turn) return;
    run->resources = &run->turn->own;
    set_task(run->turn, NO_TASK);
}

/* The pipeline of whoever has the turn must not wait for the pool. */
static bool run_task(void *context, int index, int thread, Error *error) {
    Tasks *tasks = context;
    Turn *turn = &tasks->turns[thread];
    Run run = *tasks->model;
    pool_let_others_first();
    if (tasks->at_once > 1) {
        run.turn = turn;
        run.resources = &turn->own;
        set_task(turn, index);
    }
    const bool ok = tasks->task(tasks->context, index, &run, error);
    turn_end(&run);
    findings_reset();
    return ok;
}

bool concurrent_run(const Run *model, int count, int at_once, ConcurrentTask task, void *context, Error *error) {
    const Resources *resources = model->resources;
    Tasks tasks = {.model = model,
                   .task = task,
                   .context = context,
                   .at_once = clamp_int(count, 1, at_once),
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .changed = PTHREAD_COND_INITIALIZER};
    tasks.turns = allocate(tasks.at_once, sizeof *tasks.turns, error);
    for (int i = 0; tasks.turns && i < tasks.at_once; i++)
        tasks.turns[i] = (Turn){.tasks = &tasks,
                                .index = NO_TASK,
                                .own = {.pool = resources->pool,
                                        .host_memory = resources->host_memory,
                                        .gpu_memory = resources->gpu_memory}};
    fftw_make_planner_thread_safe();
    fftwf_make_planner_thread_safe();
    Pool *threads = tasks.turns ? pool_create(tasks.at_once, error) : NULL;
    const bool ok = threads && pool_run(threads, count, run_task, &tasks, error);
    pool_destroy(threads);
    free(tasks.turns);
    return ok;
}
