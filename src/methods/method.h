/* What a method is: a way from sinograms to slices, written once over a back end's primitives. methods.c lists them. */
#pragma once

#include "backend/arena.h"
#include "geometry/geometry.h"
#include "input/input.h"

typedef struct Method Method;

/* The slices of a range come in order, a slab at a time. */
typedef struct {
    Box voxels;
    Planes sinograms; /* by their numbers in the geometry; it holds those that the voxels need */
    Planes out;       /* by slice; its first pixel is the area's */
} MethodJob;

typedef struct {
    size_t state_bytes;
    bool (*is_wanted)(const Settings *settings);
    /* It is also asked before the centre is known, when there is no state yet. */
    Footprint (*needs)(const Method *self, Box voxels);
    /* Makes its tables in `heap`. */
    bool (*create)(Method *self, Heap *heap, Error *error);
    /* Takes device memory for `slab` slices. `self` and its state are then one worker's own copy. */
    void (*reserve)(Method *self, int slab, Arena *arena);
    /* Names its own stages for the timings. */
    bool (*run)(const Method *self, Device *device, const MethodJob *job, Error *error);
} MethodKind;

struct Method {
    const MethodKind *kind;
    const Input *input;
    const Geometry *geometry;
    void *state; /* `state_bytes`, zeroed */
};
