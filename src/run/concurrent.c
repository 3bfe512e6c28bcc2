#include "run/concurrent.h"

#include <fftw3.h>
#include <stdlib.h>

#include "base/findings.h"
#include "pipeline/pipeline.h"

enum { NO_TASK = INT_MAX };

/* Of the memory cap, for each further pipeline. They open for work that takes half as much, as tasks differ. */
static const double PIPELINE_SHARE = 1.0 / 8;

typedef struct {
    const Run *model;
    ConcurrentTask task;
    void *context;
    int at_once;
    Concurrency *concurrency;
    bool work_measured;                      /* so the number of pipelines is settled */
    Turn *turns;                             /* per thread */
    Resources *with_devices[MOST_PIPELINES]; /* all but the first may be NULL */
    const Turn *holders[MOST_PIPELINES];
    pthread_mutex_t lock;
    pthread_cond_t changed;
} Tasks;

struct Turn {
    Tasks *tasks;
    int index;     /* of the thread's task until its turn has begun; else NO_TASK */
    Resources own; /* the pool and the caps, without devices */
};

/* Which devices the task may take now, or -1. */
static int vacant_devices(const Turn *turn) {
    const Tasks *tasks = turn->tasks;
    for (int i = 0; i < tasks->at_once; i++)
        if (tasks->turns[i].index < turn->index) return -1;
    for (int set = 0; set < COUNT_OF(tasks->holders); set++)
        if (tasks->with_devices[set] && !tasks->holders[set]) return set;
    return -1;
}

void turn_take(Run *run) {
    Turn *turn = run->turn;
    if (!turn || run->resources != &turn->own) return;
    Tasks *tasks = turn->tasks;
    pthread_mutex_lock(&tasks->lock);
    int set;
    while ((set = vacant_devices(turn)) < 0) pthread_cond_wait(&tasks->changed, &tasks->lock);
    tasks->holders[set] = turn;
    turn->index = NO_TASK;
    pthread_cond_broadcast(&tasks->changed);
    pthread_mutex_unlock(&tasks->lock);
    run->resources = tasks->with_devices[set];
    run->resources->timings = turn->own.timings;
}

/* Each further pipeline opens the same devices again. Until they are offered, no other run has a turn. */
void turn_open_pipelines(Run *run, const Work *work) {
    Tasks *tasks = run->turn ? run->turn->tasks : NULL;
    if (!tasks || tasks->concurrency->pipelines < 2 || tasks->work_measured) return;
    tasks->work_measured = true;
    Resources *first = run->resources;
    if (pipeline_fullness(work, first) > PIPELINE_SHARE / 2) return;
    first->pipelines = tasks->concurrency->pipelines;
    log_verbose("%d steps go through the devices at once", first->pipelines);
    pthread_mutex_lock(&tasks->lock);
    for (int set = 1; set < first->pipelines; set++) {
        Resources *own = tasks->with_devices[set] = &tasks->concurrency->extra[set - 1];
        own->pool = first->pool;
        own->host_memory = (int64_t)(PIPELINE_SHARE * (double)first->host_memory);
        own->pipelines = first->pipelines;
        devices_request(&own->devices, &first->devices.request);
    }
    pthread_cond_broadcast(&tasks->changed);
    pthread_mutex_unlock(&tasks->lock);
}

static void set_task(Turn *turn, int index) {
    Tasks *tasks = turn->tasks;
    pthread_mutex_lock(&tasks->lock);
    for (int set = 0; set < COUNT_OF(tasks->holders); set++) {
        if (tasks->holders[set] != turn) continue;
        tasks->with_devices[set]->timings = NULL;
        tasks->holders[set] = NULL;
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

bool concurrent_run(const Run *model, Concurrency *concurrency, int count, ConcurrentTask task, void *context,
                    Error *error) {
    const Resources *resources = model->resources;
    Tasks tasks = {.model = model,
                   .task = task,
                   .context = context,
                   .at_once = clamp_int(count, 1, concurrency->at_once),
                   .concurrency = concurrency,
                   .with_devices = {model->resources},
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
    model->resources->pipelines = 0;
    for (int set = 1; set < MOST_PIPELINES && tasks.with_devices[set]; set++)
        devices_begin_closing(&tasks.with_devices[set]->devices);
    return ok;
}

void concurrency_release(Concurrency *concurrency) {
    for (int i = 0; i < COUNT_OF(concurrency->extra); i++) devices_close(&concurrency->extra[i].devices);
}
