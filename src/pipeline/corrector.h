/* Runs the corrections on a device. Each keeps its latest rows in a rolling buffer, so no row is computed twice however
 * far its neighbours reach. Asking for sinograms pulls just the missing rows through the list. */
#pragma once

#include "pipeline/needs.h"
#include "pipeline/queue.h"

/* Consecutive rows of some views on their way to the device. It may be refilled once its fence has passed. */
typedef struct {
    RowBlock *block;
    int fence;
    Span views; /* all of them come in turn, and the first bring the references */
} Delivery;

typedef struct {
    Planes rows;
    int end; /* of those that it has been given */
} RollingRows;

typedef struct {
    Device *device;
    const Plan *plan;
    int slab;
    Corrections corrections;
    Queue *filled, *spent; /* of Delivery, in the order of corrections_raw_rows() without repeats */

    RollingRows *inputs; /* of each correction of frames, the first being raw; then the output of the last */
    Planes references;
    RollingRows sinograms;      /* by their numbers in the geometry */
    unsigned long long *events; /* [correction of frames][detector row][EVENT_KINDS] */
} Corrector;

/* The most that one delivery holds. */
typedef struct {
    int rows, views;
    int64_t bytes;
} DeliverySize;
DeliverySize corrector_delivery_size(const Plan *plan, int slab);

int64_t corrector_event_count(const Plan *plan);

/* The part of `events` in which a correction of frames counts for these sinograms. */
Span corrector_event_span(const Plan *plan, int correction, Span sinograms);

/* Adds up the events in the rows of these sinograms. */
void corrector_sum_events(const Plan *plan, const unsigned long long *events, Span sinograms,
                          int64_t sums[EVENT_KINDS]);

/* `memory_share` is as for corrections_reserve(). */
void corrector_reserve(Corrector *corrector, const Plan *plan, int slab, double memory_share, Arena *arena);

/* Forgets the rows held, before it starts on another range. */
void corrector_restart(Corrector *corrector);

/* Makes those of `wanted` that `sinograms` does not hold yet. */
bool corrector_make(Corrector *corrector, Span wanted, Error *error) MUST_CHECK;
