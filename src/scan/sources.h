/* Which planes or lines of which stacks are a scan's views, flats and darks. */
#pragma once

#include <stdatomic.h>

#include "scan/scan.h"
#include "scan/stack/read_plan.h"

enum { MAX_SUBSETS = 2, MAX_STACKS = 1 + 2 * MAX_SUBSETS }; /* flats and darks may come before and after the views */

/* Those frames of one stack that are of one kind. */
typedef struct {
    const Stack *stack;
    bool sinograms; /* frames are the stack's lines, not its planes */
    int *indices;   /* ascending */
    int count;
} FrameSubset;

/* The planes of the stack that hold the subset's frames. */
static inline int subset_plane_count(const FrameSubset *subset) {
    return subset->sinograms ? subset->stack->planes : subset->count;
}

static inline int subset_plane(const FrameSubset *subset, int i) {
    return subset->sinograms ? i : subset->indices[i];
}

struct ScanSources {
    FrameSubset subsets[FRAME_KINDS][MAX_SUBSETS]; /* the views have one */
    int subset_counts[FRAME_KINDS];
    Stack *stacks[MAX_STACKS];
    int stack_count;
    struct {
        const InputFile *file;
    } * files; /* those that hold the stacks' pixels */
    int file_count, file_capacity;
    atomic_uint files_checked; /* by scan_check_unchanged() so far */
    DecoderCache decoders;
    Heap heap;               /* of the arrays here and in the Scan */
    atomic_bool *has_signal; /* per plane of the views' stack: it is known not to be blank */
};

static inline const FrameSubset *views_of(const Scan *scan) {
    return &scan->sources->subsets[FRAMES_VIEWS][0];
}
