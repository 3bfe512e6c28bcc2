/* What a correction is. corrections.c lists them.
 *
 * A correction of frames makes rows from the rows of the one before it, and may need their neighbours. A correction
 * of sinograms comes after those, and changes the line integrals of each row in place. Only the resampling, which
 * makes frames, may follow it. */
#pragma once

#include "backend/arena.h"
#include "input/input.h"
#include "params/auto_values.h"

typedef struct Correction Correction;

/* The views as they pass from one correction to the next. */
typedef struct {
    int rows, columns;
    bool transmission; /* else line integrals */
} FrameShape;

typedef struct {
    Extent extent; /* the rows to make, with a line for each view */
    Planes in, out;
    Span held;         /* the rows of `in` that the extent needs */
    Planes references; /* for the first correction, whose `in` is raw: as in a RowBlock */
} CorrectionJob;

/* Only `stage` and `run` are required. */
typedef struct {
    const char *stage; /* its name among the timings */
    /* Counts the changes to its results since 88be71e. Slices of different revisions must not meet in one volume. */
    int revision;
    bool needs_transmission, counts_events;
    size_t state_bytes;
    bool (*is_wanted)(const Input *input);
    /* Checks its keys, sets `reach` and `binning`, and makes its tables in `heap`. */
    bool (*create)(Correction *self, Heap *heap, Error *error);
    /* For one that makes whole blocks of rows, or none of a block: their height. They follow each other from row 0.
     * `memory_share` is 1, or less where memory is short. It cannot be the last correction of frames. */
    int (*block_height)(const Correction *self, double memory_share);
    /* Takes device memory for `self->batch` rows. `self` and its state are then one worker's own copy. */
    void (*reserve)(Correction *self, Arena *arena);
    bool (*run)(const Correction *self, Device *device, const CorrectionJob *job, Error *error);
    /* Writes what it chose for `auto` into a copy of the settings, for recon.ini. */
    void (*fill_in)(const Correction *self, Settings *resolved);
    /* Says what the user should know about its results, before a volume is made. */
    void (*warn)(const Correction *self);
} CorrectionKind;

struct Correction {
    const CorrectionKind *kind;
    const Input *input;
    const AutoValues *values; /* the plan's, of which some may not be known yet */
    FrameShape in, out;
    bool in_place; /* a correction of sinograms */
    int reach;     /* the input rows that it needs on each side of an output row */
    int binning;   /* input rows and columns for each of the output */
    int batch;     /* the most rows that one job makes */
    int block;     /* the height of its blocks, or 0 */
    void *state;   /* `state_bytes`, zeroed */
};
