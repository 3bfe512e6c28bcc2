/* What the iterative methods share: the field that they solve for, the data, and the record of the misfit. They work in
 * attenuation per binned pixel. */
#pragma once

#include "methods/iterative/measured.h"
#include "methods/iterative/projection.h"
#include "methods/method.h"

typedef struct {
    Method *method; /* the worker's own, once reserved */
    Projection field;
    bool nonnegative;
    OffsetJob offset;
    double *column_squares, *slice_squares;
    Planes history;
} Solver;

/* A `filtered` one is as in a ProjectionShape. Its field is a disc with a small margin, where the mask allows. */
bool solver_create(Solver *solver, const Method *method, bool filtered, Heap *heap, Error *error) MUST_CHECK;

/* For jobs of up to `slab` slices, with at most `held` in progress. */
void solver_reserve(Solver *solver, Method *method, int slab, int held, Arena *arena);

/* Takes up the data of new slices, and leaves them in `scratch`, with zeros for the rays that have none. */
bool solver_begin(Solver *solver, Device *device, const MethodJob *job, Span slices, Planes scratch,
                  Error *error) MUST_CHECK;

/* The slices to start from: 0, unless the field was widened. */
bool solver_start(const Solver *solver, Device *device, Span slices, Planes out, Error *error) MUST_CHECK;

/* out = b - A in, and 0 for the rays without data. */
bool solver_misfit(const Solver *solver, Device *device, Span slices, Planes in, Planes out, Error *error) MUST_CHECK;

/* sums[i] gets the sum of the squares in plane extent.planes.first + i. */
bool solver_squares(const Solver *solver, Device *device, Extent extent, Planes in, double *sums,
                    Error *error) MUST_CHECK;

/* Notes the misfit of these slices before `iteration`, and the progress. Fails once a signal has arrived. */
bool solver_note_misfit(const Solver *solver, Device *device, const MethodJob *job, Span slices, int iteration,
                        Planes misfit, Error *error) MUST_CHECK;

/* Gives the job its voxels. */
bool solver_finish(const Solver *solver, Device *device, const MethodJob *job, Planes slices, Error *error) MUST_CHECK;
