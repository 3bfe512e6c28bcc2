/* What a run tells the user about its plan and its data. */
#ifndef RECON_RUN_REPORT_H
#define RECON_RUN_REPORT_H

#include "plan/plan.h"
#include "volume/output.h"

VolumeShape volume_shape(const Plan *plan);

/* One line, before computing. */
void report_start(const Plan *plan, int slices_to_do);

/* The first part of --dry-run. */
void report_plan(const Plan *plan, int slices_to_do, FILE *stream);

/* Warns of bad and opaque pixels in `slices` slices. */
void report_events(const Plan *plan, int slices, const int64_t events[EVENT_KINDS]);

#endif
