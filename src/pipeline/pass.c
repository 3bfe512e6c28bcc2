#include "pipeline/pass.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/pages.h"
#include "base/stop.h"
#include "pipeline/loader.h"
#include "pipeline/writer.h"

typedef struct {
    bool (*body)(void *argument, Error *error);
    void *argument;
    Hub *hub;
    pthread_t handle;
    bool running;
} Thread;

typedef struct {
    Stream stream;
    Loader loader;
    Arena *staging;
    Thread loading, computing;
} Worker;

typedef struct {
    const Pass *pass;
    Hub hub;
    Schedule schedule;
    Queue *tasks;
    bool *needed_rows;
    int worker_count;
    Worker workers[MAX_WORKERS];
    Writer writers[MAX_WRITERS];
    Thread writing[MAX_WRITERS];
} Running;

static void *run_thread(void *argument) {
    const Thread *thread = argument;
    Error error;
    if (!thread->body(thread->argument, &error)) hub_fail(thread->hub, &error);
    return NULL;
}

static bool start_thread(Thread *thread, Hub *hub, bool (*body)(void *, Error *), void *argument, Error *error) {
    *thread = (Thread){.body = body, .argument = argument, .hub = hub};
    const int cause = pthread_create(&thread->handle, NULL, run_thread, thread);
    thread->running = cause == 0;
    return cause == 0 || FAIL(error, STATUS_FAILED, "cannot start a thread: %s; lower run.threads", strerror(cause));
}

static void join_thread(Thread *thread) {
    if (thread->running) pthread_join(thread->handle, NULL);
}

static bool load(void *worker, Error *error) {
    return loader_run(&((Worker *)worker)->loader, error);
}

/* The blocks are pinned after the first step is taken, so that the loader can fill both meanwhile. */
static bool compute(void *argument, Error *error) {
    Worker *worker = argument;
    for (;;) {
        Step step;
        if (!queue_pop(worker->loader.steps, &step, error)) return false;
        if (span_length(step.slices) == 0) return true;
        arena_pin(worker->staging);
        if (!keep_running(error) || !stream_step(&worker->stream, &step, error)) return false;
    }
}

static bool write_slices(void *writer, Error *error) {
    return writer_run(writer, error);
}

/* The first worker's staging memory also holds the writers' buffers, which any card may fill as soon as it starts. */
static bool take_staging(Running *running, Worker *worker, Arena *staging, Error *error) {
    const Pass *pass = running->pass;
    const Plan *plan = pass->work->plan;
    const int rows = min_int(front_block_rows(worker->stream.slab), plan->scan->rows);
    worker->staging = staging;
    staging->pool = pass->resources->pool;
    arena_begin(staging, false);
    if (worker == running->workers && !staging->device->backend->on_host) {
        const int64_t each = pass->sizing->writer_bytes;
        char *buffers = arena_take(staging, each * pass->sizing->writers);
        for (int i = 0; buffers && i < pass->sizing->writers; i++) running->writers[i].buffer = buffers + i * each;
        arena_pin(staging);
    }
    for (int i = 0; i < COUNT_OF(worker->loader.blocks); i++)
        worker->loader.blocks[i] = row_block_in(arena_take(staging, row_block_bytes(plan, rows)), plan, rows);
    return arena_end(staging, error);
}

static bool add_worker(Running *running, int number, int *short_of_memory, Error *error) {
    const Pass *pass = running->pass;
    const Plan *plan = pass->work->plan;
    const WorkerSize *size = &pass->sizing->workers[number];
    Member *member = &pass->resources->crew->members[number];
    Worker *worker = &running->workers[running->worker_count];
    worker->loader = (Loader){.stream = &worker->stream,
                              .schedule = &running->schedule,
                              .worker = running->worker_count++,
                              .pool = pass->resources->pool,
                              .timings = pass->resources->timings,
                              .cache = pass->sizing->cached ? &pass->resources->cache->block : NULL,
                              .needed = running->needed_rows};
    member->device->timings = pass->resources->timings;
    arena_begin(&member->memory, false);
    stream_create(&worker->stream, plan, &size->stream, pass->resources->pool, &member->memory);
    if (!arena_end(&member->memory, error)) {
        if (!member->device->backend->on_host) *short_of_memory = number;
        return false;
    }
    if (size->band_rows) {
        worker->loader.band =
            row_block_in(pages_allocate(row_block_bytes(plan, size->band_rows), error), plan, size->band_rows);
        if (!worker->loader.band.views) return false;
    }
    worker->loader.steps = queue_create(&running->hub, 1, sizeof(Step), error);
    return worker->loader.steps && take_staging(running, worker, &member->staging, error) &&
           stream_start(&worker->stream, pass->tile, &running->hub, running->tasks, error);
}

static bool set_up(Running *running, int *short_of_memory, Error *error) {
    const Pass *pass = running->pass;
    const Work *work = pass->work;
    const Crew *crew = pass->resources->crew;
    const double started = clock_seconds();
    running->needed_rows = allocate(work->plan->scan->rows, sizeof(bool), error);
    running->tasks =
        queue_create(&running->hub, 2 * crew->backend->best_slab * crew->count + MAX_WRITERS, sizeof(SliceTask), error);
    if (!running->needed_rows || !running->tasks) return false;
    for (int i = 0; i < crew->count; i++)
        if (pass->sizing->workers[i].stream.slab && !add_worker(running, i, short_of_memory, error)) return false;
    for (int i = 0; i < running->worker_count; i++)
        chain_mark_rows(&running->workers[i].stream.front.chain, work->plan, work->ranges, work->range_count,
                        running->needed_rows);
    schedule_init(&running->schedule, work, running->worker_count);
    timings_add(pass->resources->timings, STAGE_ALLOCATE, clock_seconds() - started);
    return true;
}

static bool start_threads(Running *running, Error *error) {
    const Pass *pass = running->pass;
    for (Worker *worker = running->workers; worker < running->workers + running->worker_count; worker++)
        if (!start_thread(&worker->loading, &running->hub, load, worker, error) ||
            !start_thread(&worker->computing, &running->hub, compute, worker, error))
            return false;
    for (int i = 0; i < pass->sizing->writers; i++) {
        Writer *writer = &running->writers[i];
        *writer = (Writer){i,
                           pass->work->plan->settings.output.type,
                           writer->buffer,
                           pass->sizing->strip_lines,
                           running->tasks,
                           pass->sink,
                           pass->progress,
                           pass->resources->timings};
        if (!start_thread(&running->writing[i], &running->hub, write_slices, writer, error)) return false;
    }
    return true;
}

static void join_threads(Running *running) {
    for (int i = 0; i < running->worker_count; i++) {
        join_thread(&running->workers[i].loading);
        join_thread(&running->workers[i].computing);
    }
    Error ignored; /* it is the hub's own */
    for (int i = 0; i < running->pass->sizing->writers; i++)
        if (!queue_push(running->tasks, &(SliceTask){0}, &ignored)) break;
    for (int i = 0; i < running->pass->sizing->writers; i++) join_thread(&running->writing[i]);
}

static bool collect_events(const Pass *pass, const Front *front, Error *error) {
    const int64_t count = front_event_count(front->plan);
    unsigned long long *events = allocate(count, sizeof *events, error);
    const bool ok = events && front->device->backend->transfer(front->device, events, front->events,
                                                               count * (int64_t)sizeof *events, error);
    for (int64_t i = 0; ok && i < count; i++)
        if (events[i] > pass->row_events[i]) pass->row_events[i] = events[i];
    free(events);
    return ok;
}

/* Also after a failure: no copy may still be under way when the buffers are reused. */
static void retire_worker(Running *running, Worker *worker) {
    Device *device = worker->stream.device;
    Error error;
    if (!device->backend->drain(device, &error) ||
        (!running->hub.failed && !collect_events(running->pass, &worker->stream.front, &error)))
        hub_fail(&running->hub, &error);
    device->timings = NULL;
    pages_release(worker->loader.band.views, row_block_bytes(running->pass->work->plan, worker->loader.band.capacity));
    stream_destroy(&worker->stream);
}

bool pass_run(const Pass *pass, int *short_of_memory, Error *error) {
    *short_of_memory = -1;
    Running *running = allocate(1, sizeof *running, error);
    if (!running) return false;
    running->pass = pass;
    hub_init(&running->hub);
    if (!set_up(running, short_of_memory, error) || !start_threads(running, error)) hub_fail(&running->hub, error);
    if (running->tasks) join_threads(running);
    for (int i = 0; i < running->worker_count; i++) retire_worker(running, &running->workers[i]);
    const bool ok = !running->hub.failed;
    if (!ok) *error = running->hub.error;
    hub_destroy(&running->hub);
    free(running->needed_rows);
    free(running);
    return ok;
}
