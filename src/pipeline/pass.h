/* One pass through the work's slices, for one tile: its buffers, its threads, and their end. */
#ifndef RECON_PIPELINE_PASS_H
#define RECON_PIPELINE_PASS_H

#include "pipeline/progress.h"
#include "pipeline/sizing.h"

typedef struct {
    const Work *work;
    const Resources *resources;
    const Sizing *sizing;
    Window tile;
    Sink sink;
    Progress *progress;
    unsigned long long *row_events; /* as in Front: raised to each worker's counts */
} Pass;

/* `short_of_memory` names the worker whose device memory could not be had after all, or is -1. Nothing has then run. */
bool pass_run(const Pass *pass, int *short_of_memory, Error *error) MUST_CHECK;

#endif
