/* Drives a chain on a device. Each link keeps its latest rows in a ring, so no row is computed twice however far its
 * neighbours reach. Asking for sinograms pulls just the missing rows through the chain. */
#ifndef RECON_PIPELINE_FRONT_H
#define RECON_PIPELINE_FRONT_H

#include "backend/arena.h"
#include "pipeline/chain.h"
#include "pipeline/queue.h"
#include "pipeline/rows.h"

/* Consecutive rows on their way to the device. It may be refilled once its fence has passed. */
typedef struct {
    RowBlock *block;
    int fence;
} Delivery;

typedef struct {
    Device *device;
    const Plan *plan;
    Chain chain;
    Queue *filled, *spent; /* of Delivery, in the order of chain_raw_rows() without repeats */

    Planes raw, references, outputs[6], beam_levels, unsharp_rows;
    int raw_end, output_ends[6];
    const FlatMix *flat_mix;
    const int *air_columns;
    const float *unsharp_taps;
    /* EVENT_KINDS counters for each detector row, then for each binned row. */
    unsigned long long *events;
} Front;

int front_block_rows(int slab);
int64_t front_event_count(const Plan *plan);

void front_create(Front *front, const Plan *plan, const Chain *chain, int slab, Arena *arena);

/* Forgets the rows held, before a jump to another range. */
void front_restart(Front *front);

/* Makes the sinograms of `slices` in the first planes of `sinograms`. */
bool front_make(Front *front, Span slices, Planes sinograms, Error *error) MUST_CHECK;

#endif
