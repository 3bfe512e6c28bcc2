/* What a method is: a way from sinograms to slices, written once over a back end's primitives. methods.c lists them. */
#pragma once

#include "backend/arena.h"
#include "base/progress.h"
#include "geometry/geometry.h"
#include "input/input.h"
#include "operators/beam_hardening.h"
#include "params/auto_values.h"

typedef struct Method Method;

/* The slices of a range come in order, a slab at a time. */
typedef struct {
    Box voxels;
    Planes sinograms; /* by their numbers in the geometry; it holds those that the voxels need */
    Span views;       /* its lines: all, unless the method prepares its sinograms. Chunks come in order */
    bool starts_range;
    Span kept;          /* the slices of the range that count as results, and not as a halo */
    Progress *progress; /* for a method that takes long over one slab */
    Planes out;         /* by slice; its first pixel is the area's */
} MethodJob;

/* At most a slab of sinograms, of consecutive detector rows. `in` may be changed. */
typedef struct {
    Span sinograms;
    Planes in, out;
} PrepareJob;

/* One view of a prepared sinogram. */
typedef struct {
    int values, value_bytes;
} PreparedLine;

typedef struct {
    size_t state_bytes;
    int iterations;      /* what auto stands for; 0 unless it is iterative */
    bool couples_slices; /* each iteration reaches one slice further */
    /* Makes its tables in `heap`. This and `reserve` may be NULL. */
    bool (*create)(Method *self, Heap *heap, Error *error);
    /* Takes device memory for `slab` slices. `self` and its state are then one worker's own copy. */
    void (*reserve)(Method *self, int slab, Arena *arena);
    /* For a method whose slabs share sinograms: puts each into the form in which `run` gets it. That must then take
     * the views in chunks, which start at multiples of VIEW_GROUP. May be NULL. */
    bool (*prepare)(Method *self, Device *device, const PrepareJob *job, Error *error);
    /* Names its own stages for the timings. */
    bool (*run)(Method *self, Device *device, const MethodJob *job, Error *error);
} MethodKind;

struct Method {
    const MethodKind *kind;
    const Input *input;
    const Geometry *geometry;
    const AutoValues *values;
    int iterations;
    int reach; /* the slices on each side whose data a slice depends on */
    /* On the device, for each iteration: the squared misfit before it, summed over the kept slices. Then the squared
     * data. NULL unless it is iterative. */
    double *residuals;
    PreparedLine prepared; /* set by `reserve`, if it has `prepare` */
    void *state;           /* `state_bytes`, zeroed */
};

/* From attenuation per pixel, at this binning, to output.units. Stored sinograms may have been binned before. */
static inline double output_scale(const Input *input, double binning) {
    if (input->settings->output.units == UNITS_PER_CM) return 1 / binning * 1e4 / input->pixel_size_um;
    return 1 / (binning * input->scan->origin.binning);
}
