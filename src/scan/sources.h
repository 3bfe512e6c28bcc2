/* Which planes or lines of which stacks are a scan's views, flats and darks. */
#pragma once

#include <stdatomic.h>

#include "scan/frames.h"
#include "scan/stack/read_plan.h"

enum { MAX_RUNS = 2, MAX_STACKS = 1 + 2 * MAX_RUNS }; /* flats and darks may come before and after the views */

/* Frames of one stack. */
typedef struct {
    const Stack *stack;
    bool sinograms; /* frames are the stack's lines, not its planes */
    int *indices;   /* ascending */
    int count;
} FrameRun;

/* The planes of the stack that hold the run's frames. */
static inline int run_plane_count(const FrameRun *run) {
    return run->sinograms ? run->stack->planes : run->count;
}

static inline int run_plane(const FrameRun *run, int i) {
    return run->sinograms ? i : run->indices[i];
}

struct ScanSources {
    FrameRun runs[FRAME_KINDS][MAX_RUNS]; /* the views have one */
    int run_counts[FRAME_KINDS];
    Stack *stacks[MAX_STACKS];
    int stack_count;
    DecoderShelf shelf;
    atomic_bool *has_signal; /* per plane of the views' stack: it is known not to be all zeros */
};
