/* The corrections that a run applies, in order, and which rows each needs of the one before. */
#pragma once

#include "operators/correction.h"

typedef struct {
    Correction *list;
    int count, frame_count; /* the first `frame_count` make the sinograms, and the rest change them in place */
} Corrections;

/* Those that the settings ask for. `values` outlives them. */
bool corrections_create(const Input *input, const AutoValues *values, Corrections *corrections, Heap *heap,
                        Error *error) MUST_CHECK;

void corrections_warn(const Corrections *corrections);

/* One worker's copy, with its buffers for slabs of `slab` sinograms. It is empty if the arena has failed.
 * `memory_share` is as for block_height(). */
Corrections corrections_reserve(const Corrections *shared, int slab, double memory_share, Arena *arena);

/* The rows that a correction makes when `wanted` are asked for, and the rows of its input that those need. */
Span correction_output(const Correction *correction, Span wanted);
Span correction_input(const Correction *correction, Span output);

/* The detector rows behind these binned ones. For the shared list, that is enough for the copy of any worker. */
Span corrections_raw_rows(const Corrections *corrections, Span rows);
