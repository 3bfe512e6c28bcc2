/* One pass through the work's slices, for one tile: its buffers, its threads, and their end. */
#pragma once

#include "base/progress.h"
#include "pipeline/sizing.h"

typedef struct {
    const Work *work;
    Resources *resources;
    const Sizing *sizing;
    Rectangle tile;
    Sink sink;
    Progress *progress;
} Pass;

/* `short_of_memory` names the worker whose device memory could not be had after all, or is -1. Nothing has then run. */
bool pass_run(const Pass *pass, int *short_of_memory, Error *error) MUST_CHECK;
