/* What a run tells the user about its plan. */
#pragma once

#include <stdio.h>

#include "plan/plan.h"

/* One line, before computing. */
void summarise_start(const Plan *plan, int slices_to_do);

/* The first part of --dry-run. */
void summarise_plan(const Plan *plan, int slices_to_do, int64_t bytes_per_slice, FILE *stream);
