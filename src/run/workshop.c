#include "run/workshop.h"

#include <stdlib.h>

#include "run/axis.h"
#include "run/machine.h"

Workshop *workshop_create(const Shard *shard, Error *error) {
    Workshop *workshop = allocate(1, sizeof *workshop, error);
    if (!workshop) return NULL;
    workshop->shard = *shard;
    workshop->resources = (Resources){.crew = &workshop->crew, .cache = &workshop->cache};
    return workshop;
}

bool workshop_equip(Workshop *workshop, const RunSettings *settings, Error *error) {
    Resources *resources = &workshop->resources;
    const int ranks = workshop->shard.local_count,
              threads = settings->threads ? settings->threads : machine_threads(ranks);
    resources->host_memory = settings->host_memory ? settings->host_memory : machine_memory(ranks);
    resources->gpu_memory = settings->gpu_memory;
    if (resources->pool && pool_size(resources->pool) == threads) return true;
    pool_destroy(resources->pool);
    resources->pool = pool_create(threads, error);
    return resources->pool != NULL;
}

void workshop_ask_for_devices(Workshop *workshop, const RunSettings *settings, BackendKind backend) {
    const bool alone = machine_gpus_are_private();
    crew_ask(&workshop->crew, &(CrewRequest){backend, settings->devices, alone ? 0 : workshop->shard.local_index,
                                             alone ? 1 : workshop->shard.local_count});
}

bool workshop_hold_rows(Workshop *workshop, const Work *work, bool for_center, Error *error) {
    bool *rows = allocate(work->plan->scan->rows, sizeof *rows, error);
    if (!rows) return false;
    pipeline_mark_rows(work, rows);
    if (for_center) axis_mark_rows(work->plan, rows);
    const bool ok = row_cache_hold(&workshop->cache, work->plan, rows, workshop->resources.host_memory / 10 * 7,
                                   workshop->resources.pool, error);
    free(rows);
    return ok;
}

void workshop_destroy(Workshop *workshop) {
    if (!workshop) return;
    crew_dismiss(&workshop->crew);
    row_cache_drop(&workshop->cache);
    pool_destroy(workshop->resources.pool);
    free(workshop);
}
