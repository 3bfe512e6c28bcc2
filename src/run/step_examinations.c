#include "run/step_examinations.h"

#include <pthread.h>
#include <stdlib.h>

#include "run/concurrent.h"
#include "run/driver.h"

typedef struct {
    KeptExamination kept;
    bool claimed, under_way;
} Place;

struct StepExaminations {
    const TimeSteps *steps;
    Place *places; /* per step */
    pthread_mutex_t lock;
    pthread_cond_t examined;
    /* Of the work ahead. */
    Span ahead;
    Concurrency concurrency;
    Run model;
    Command dry_run; /* which holds no rows for later */
    Resources without_devices;
    pthread_t thread;
    bool has_thread;
};

/* Each examination keeps its pictures, so the work ahead covers only twice the steps that run at once. */
StepExaminations *step_examinations_create(const TimeSteps *steps, Span own, int at_once, Error *error) {
    StepExaminations *all = allocate(1, sizeof *all, error);
    Place *places = all ? allocate(steps->count, sizeof *places, error) : NULL;
    if (!places) {
        free(all);
        return NULL;
    }
    all->steps = steps;
    all->places = places;
    all->ahead = (Span){own.first, min_int(own.end, own.first + 2 * at_once)};
    all->concurrency.at_once = at_once;
    pthread_mutex_init(&all->lock, NULL);
    pthread_cond_init(&all->examined, NULL);
    return all;
}

void step_examinations_destroy(StepExaminations *all) {
    if (!all) return;
    for (int step = all->steps->count - 1; step >= 0; step--)
        examination_destroy(step_examinations_claim(all, step)->examination);
    if (all->has_thread) pthread_join(all->thread, NULL);
    pthread_cond_destroy(&all->examined);
    pthread_mutex_destroy(&all->lock);
    free(all->places);
    free(all);
}

KeptExamination *step_examinations_claim(StepExaminations *all, int step) {
    Place *place = &all->places[step];
    pthread_mutex_lock(&all->lock);
    place->claimed = true;
    while (place->under_way) pthread_cond_wait(&all->examined, &all->lock);
    pthread_mutex_unlock(&all->lock);
    return &place->kept;
}

/* Returns whether the work is under way: on a step that has been claimed, it does not begin. */
static bool set_under_way(StepExaminations *all, Place *place, bool wanted) {
    pthread_mutex_lock(&all->lock);
    const bool under_way = place->under_way = wanted && !place->claimed;
    pthread_cond_broadcast(&all->examined);
    pthread_mutex_unlock(&all->lock);
    return under_way;
}

static bool examine_step(void *context, int index, Run *run, Error *error) {
    StepExaminations *all = context;
    const int step = all->ahead.first + index;
    Place *place = &all->places[step];
    if (all->steps->list[step].left_out || !set_under_way(all, place, true)) return true;
    run->to_keep = &place->kept;
    RunResult result;
    const bool ok = time_step_settings(all->steps, step, &run->settings, error) && log_begin_part(NULL, error) &&
                    drive_one(run, all->model.input->scan, &TO_AXIS, &result, error);
    log_end_part();
    set_under_way(all, place, false);
    return ok || error->status == STATUS_INPUT;
}

static void *examine_steps(void *context) {
    StepExaminations *all = context;
    Error error;
    if (!concurrent_run(&all->model, &all->concurrency, span_length(all->ahead), examine_step, all, &error))
        log_verbose("no more steps are examined ahead: %s", error.message);
    return NULL;
}

void step_examinations_work_ahead(StepExaminations *all, const Run *model) {
    if (all->concurrency.at_once < 2 || !keeps_examinations(&model->settings)) return;
    all->dry_run = *model->command;
    all->dry_run.dry_run = true;
    all->without_devices = (Resources){.pool = model->resources->pool, .host_memory = model->resources->host_memory};
    all->model = *model;
    all->model.command = &all->dry_run;
    all->model.resources = &all->without_devices;
    all->has_thread = pthread_create(&all->thread, NULL, examine_steps, all) == 0;
}
