/* Shares ranges of slices among workers. Each works up its own range; one that runs out takes the upper half of what
 * another has left, when that is worth the halos. */
#pragma once

#include <pthread.h>

#include "pipeline/work.h"

typedef struct {
    Span slices; /* to reconstruct, at most a slab; empty when there is no more work */
    Span volume; /* the range with its halos; the end is INT_MAX before the last step */
    Span kept;   /* of the range. Another worker may take over its top later, but never below slices.end */
} Step;

typedef struct {
    pthread_mutex_t lock;
    const Plan *plan;
    const Span *ranges;
    int range_count, next_range, next_slice;
    int share; /* the longest piece of a range that a worker is handed */
    int halo;  /* about how many slices' worth of work is repeated at each end of a range */
    int depth; /* ranges are cut only at multiples of this */
    struct {
        Span kept;
        int next;
        bool busy;
    } workers[MAX_WORKERS];
} Schedule;

void schedule_init(Schedule *schedule, const Work *work, int workers);
Step schedule_next(Schedule *schedule, int worker, int slab);
