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
    QueueGroup *queues;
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
    QueueGroup queues;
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
    if (!thread->body(thread->argument, &error)) queue_group_fail(thread->queues, &error);
    return NULL;
}

static bool start_thread(Thread *thread, QueueGroup *queues, bool (*body)(void *, Error *), void *argument,
                         Error *error) {
    *thread = (Thread){.body = body, .argument = argument, .queues = queues};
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
    const DeliverySize size = corrector_delivery_size(plan, worker->stream.slab);
    const Input part = input_of_views(plan->input, (Span){0, size.views});
    worker->loader.block_views = size.views;
    worker->staging = staging;
    arena_begin(staging, false);
    if (worker == running->workers && !staging->device->backend->on_host) {
        const int64_t each = pass->sizing->writer_bytes;
        char *buffers = arena_take(staging, each * pass->sizing->writers);
        for (int i = 0; buffers && i < pass->sizing->writers; i++) running->writers[i].buffer = buffers + i * each;
        arena_pin(staging);
    }
    for (int i = 0; i < COUNT_OF(worker->loader.blocks); i++)
        worker->loader.blocks[i] = row_block_in(arena_take(staging, size.bytes), &part, size.rows);
    return arena_end(staging, error);
}

static bool add_worker(Running *running, int number, int *short_of_memory, Error *error) {
    const Pass *pass = running->pass;
    const Plan *plan = pass->work->plan;
    const WorkerSize *size = &pass->sizing->workers[number];
    OpenDevice *open = &pass->resources->devices.list[number];
    Worker *worker = &running->workers[running->worker_count];
    worker->loader = (Loader){.stream = &worker->stream,
                              .schedule = &running->schedule,
                              .worker = running->worker_count++,
                              .timings = pass->resources->timings,
                              .cache = pass->sizing->cached ? &pass->resources->cache.block : NULL,
                              .needed = running->needed_rows};
    open->device->timings = pass->resources->timings;
    arena_begin(&open->memory, false);
    stream_reserve(&worker->stream, plan, &pass->sink, &size->stream, &open->memory);
    worker->stream.progress = pass->progress;
    if (!arena_end(&open->memory, error)) {
        if (!open->device->backend->on_host) *short_of_memory = number;
        return false;
    }
    if (size->band_rows) {
        worker->loader.band = row_block_in(pages_allocate(row_block_bytes(plan->input, size->band_rows), error),
                                           plan->input, size->band_rows);
        if (!worker->loader.band.views) return false;
    }
    worker->loader.steps = queue_create(&running->queues, 1, sizeof(Step), error);
    return worker->loader.steps && take_staging(running, worker, &open->staging, error) &&
           stream_start(&worker->stream, pass->tile, &running->queues, running->tasks, error);
}

static bool set_up(Running *running, int *short_of_memory, Error *error) {
    const Pass *pass = running->pass;
    const Work *work = pass->work;
    const Devices *devices = &pass->resources->devices;
    const double started = clock_seconds();
    running->needed_rows = allocate(work->plan->input->scan->rows, sizeof(bool), error);
    running->tasks = queue_create(&running->queues, 2 * devices->backend->best_slab * devices->count + MAX_WRITERS,
                                  sizeof(WriteTask), error);
    if (!running->needed_rows || !running->tasks) return false;
    for (int i = 0; i < devices->count; i++)
        if (pass->sizing->workers[i].stream.slab && !add_worker(running, i, short_of_memory, error)) return false;
    for (int i = 0; i < running->worker_count; i++)
        mark_needed_rows(work, &running->workers[i].stream.corrector.corrections, running->needed_rows);
    schedule_init(&running->schedule, work, running->worker_count);
    timings_add(pass->resources->timings, "allocate", clock_seconds() - started);
    return true;
}

static bool start_threads(Running *running, Error *error) {
    const Pass *pass = running->pass;
    for (Worker *worker = running->workers; worker < running->workers + running->worker_count; worker++)
        if (!start_thread(&worker->loading, &running->queues, load, worker, error) ||
            !start_thread(&worker->computing, &running->queues, compute, worker, error))
            return false;
    for (int i = 0; i < pass->sizing->writers; i++) {
        Writer *writer = &running->writers[i];
        *writer = (Writer){.number = i,
                           .plan = pass->work->plan,
                           .buffer = writer->buffer,
                           .strip_lines = pass->sizing->strip_lines,
                           .tasks = running->tasks,
                           .sink = pass->sink,
                           .progress = pass->progress,
                           .timings = pass->resources->timings};
        if (!start_thread(&running->writing[i], &running->queues, write_slices, writer, error)) return false;
    }
    return true;
}

static void join_threads(Running *running) {
    for (int i = 0; i < running->worker_count; i++) {
        join_thread(&running->workers[i].loading);
        join_thread(&running->workers[i].computing);
    }
    Error ignored; /* it is the one that the queues have */
    for (int i = 0; i < running->pass->sizing->writers; i++)
        if (!queue_push(running->tasks, &(WriteTask){0}, &ignored)) break;
    for (int i = 0; i < running->pass->sizing->writers; i++) join_thread(&running->writing[i]);
}

static bool collect_residuals(const Stream *stream, double *sums, Error *error) {
    const int count = stream->method.iterations + 1;
    double *own = allocate(count, sizeof *own, error);
    const bool ok = own && stream->device->backend->transfer(stream->device, own, stream->method.residuals,
                                                             count * (int64_t)sizeof *own, error);
    for (int i = 0; ok && i < count; i++) sums[i] += own[i];
    free(own);
    return ok;
}

/* Also after a failure: no copy may still be under way when the buffers are reused. */
static void stop_worker(Running *running, Worker *worker) {
    Device *device = worker->stream.device;
    Error error;
    double *residuals = running->queues.failed ? NULL : running->pass->work->residuals;
    if (!device->backend->drain(device, &error) ||
        (residuals && !collect_residuals(&worker->stream, residuals, &error)))
        queue_group_fail(&running->queues, &error);
    device->timings = NULL;
    stream_close(&worker->stream);
    pages_release(worker->loader.band.views,
                  row_block_bytes(running->pass->work->plan->input, worker->loader.band.capacity));
}

bool pass_run(const Pass *pass, int *short_of_memory, Error *error) {
    *short_of_memory = -1;
    Running *running = allocate(1, sizeof *running, error);
    if (!running) return false;
    running->pass = pass;
    queue_group_init(&running->queues);
    if (!set_up(running, short_of_memory, error) || !start_threads(running, error))
        queue_group_fail(&running->queues, error);
    if (running->tasks) join_threads(running);
    for (int i = 0; i < running->worker_count; i++) stop_worker(running, &running->workers[i]);
    const bool ok = !running->queues.failed;
    if (!ok) *error = running->queues.error;
    queue_group_destroy(&running->queues);
    free(running->needed_rows);
    free(running);
    return ok;
}
