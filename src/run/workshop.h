/* What the runs of one command share: threads, devices and their buffers. */
#ifndef RECON_RUN_WORKSHOP_H
#define RECON_RUN_WORKSHOP_H

#include "cli/command.h"
#include "pipeline/pipeline.h"

typedef struct {
    Shard shard;
    Crew crew;
    RowCache cache;
    Resources resources;
    bool has_later_runs;
} Workshop;

Workshop *workshop_create(const Shard *shard, Error *error) MUST_CHECK;

/* Sets threads and caps for a run. */
bool workshop_equip(Workshop *workshop, const RunSettings *settings, Error *error) MUST_CHECK;

/* Starts the devices in the background; crew_wait() completes that. */
void workshop_ask_for_devices(Workshop *workshop, const RunSettings *settings, BackendKind backend);

/* Keeps in the cache, if they fit, the rows that the work will read and those that the centre search will. */
bool workshop_hold_rows(Workshop *workshop, const Work *work, bool for_center, Error *error) MUST_CHECK;

void workshop_destroy(Workshop *workshop);

#endif
