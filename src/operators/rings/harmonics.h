/* The part of a sinogram that varies slowly with the angle: its first cosines over the views in order of angle, of
 * which harmonic k makes k/2 cycles in the scan. It is held as its values at as many evenly spaced angles as there are
 * harmonics, so each of its lines looks like a blurred view. */
#pragma once

#include "operators/correction.h"

typedef struct {
    int count, views;
    float *analysis, *synthesis; /* [line][view], damped; [view][line], negated */
} Harmonics;

/* They are damped by a Gaussian of `sigma` cycles. */
bool harmonics_create(const Selection *selection, double sigma, Harmonics *harmonics, Heap *heap,
                      Error *error) MUST_CHECK;
void harmonics_reserve(Harmonics *harmonics, Arena *arena);

/* The first fills `lines` from the job's sinograms; the second interpolates them to the views, and subtracts that. */
bool harmonics_analyse(const Harmonics *harmonics, Device *device, const CorrectionJob *job, Planes lines,
                       Error *error) MUST_CHECK;
bool harmonics_subtract(const Harmonics *harmonics, Device *device, const CorrectionJob *job, Planes lines,
                        Error *error) MUST_CHECK;
