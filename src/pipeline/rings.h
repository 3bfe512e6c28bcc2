/* Ring removal on a slab of sinograms, in place, from the steps of stages/rings.h. */
#ifndef RECON_PIPELINE_RINGS_H
#define RECON_PIPELINE_RINGS_H

#include "backend/arena.h"

typedef struct {
    Device *device;
    const Plan *plan;
    Planes profiles, details, sorted, order;
    const float *analysis, *synthesis, *low_pass;
} RingRemover;

/* Also says in `workload` how much the device must be ready to sort. */
void rings_create(RingRemover *rings, const Plan *plan, Workload *workload, Arena *arena);
bool rings_remove(const RingRemover *rings, Planes sinograms, Span slices, Error *error) MUST_CHECK;

#endif
