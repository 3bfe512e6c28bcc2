/* What the iterative methods share: the field that they solve for, the projector A and its transpose, the data, and
 * the record of the misfit. They work in attenuation per binned pixel. In a parallel beam, slice i has sinogram i. */
#pragma once

#include "methods/iterative/measured.h"
#include "methods/method.h"

typedef struct {
    bool round;            /* the field is a disc with a small margin, where the mask allows; else a square */
    bool beside_detector;  /* its sinograms have every ray through the field, not only the detector's */
    const double *weights; /* per view, multiplies its part of the transpose; NULL for 1 */
} SolverShape;

typedef struct {
    Method *method; /* the worker's own, once reserved */
    int size;       /* of the field, which is a square about the axis */
    Circle circle;  /* the field's pixels outside it stay 0 */
    int views, columns;
    bool nonnegative;
    ViewTable table;
    ProjectorTable projection;
    OffsetJob offset;

    FilterJob pack;
    Projector projector;
    double *column_squares, *slice_squares;
    Planes history;
} Solver;

bool solver_create(Solver *solver, const Method *method, const SolverShape *shape, Heap *heap, Error *error) MUST_CHECK;

/* For jobs of up to `slab` slices, with at most `held` in progress. `length` is that of the FFT of a method that
 * filters its views, or 0. */
void solver_reserve(Solver *solver, Method *method, int slab, int held, int length, Arena *arena);

/* Zeroed buffers. */
Planes solver_slices(const Solver *solver, int capacity, Arena *arena);
Planes solver_sinograms(const Solver *solver, int capacity, Arena *arena);

static inline Extent solver_pixels(const Solver *solver, Span slices) {
    return (Extent){.planes = slices, .lines = solver->size, .columns = solver->size};
}

static inline Extent solver_rays(const Solver *solver, Span slices) {
    return (Extent){.planes = slices, .lines = solver->views, .columns = solver->columns};
}

/* Takes up the data of new slices, and leaves them in `scratch`, with zeros for the rays that have none. */
bool solver_begin(Solver *solver, Device *device, const MethodJob *job, Span slices, Planes scratch,
                  Error *error) MUST_CHECK;

/* out = A in, and out = the transpose of A times `in`. Later work is timed as the solver's own. */
bool solver_project(const Solver *solver, Device *device, Span slices, Planes in, Planes out, Error *error) MUST_CHECK;
bool solver_backproject(const Solver *solver, Device *device, Span slices, Planes in, Planes out,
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
