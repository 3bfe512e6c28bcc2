/* The part of each column of a sinogram that varies slowly with the angle, as cosines over the views in order of
 * angle. Harmonic k makes k/2 cycles in the scan, and harmonic 0 is the column's mean. */
#pragma once

#include "operators/correction.h"

typedef struct {
    int count, views;
    float *analysis, *synthesis; /* [harmonic][view]; [view][harmonic], damped and negated */
} Harmonics;

/* They are damped by a Gaussian of `sigma` cycles. With sigma 0 only the mean is left. */
bool harmonics_create(const Selection *selection, double sigma, Harmonics *harmonics, Heap *heap,
                      Error *error) MUST_CHECK;
void harmonics_reserve(Harmonics *harmonics, Arena *arena);

/* `amplitudes` has a line for each harmonic. The first fills it from the job's sinograms; the second subtracts its
 * cosines from them. */
bool harmonics_analyse(const Harmonics *harmonics, Device *device, const CorrectionJob *job, Planes amplitudes,
                       Error *error) MUST_CHECK;
bool harmonics_subtract(const Harmonics *harmonics, Device *device, const CorrectionJob *job, Planes amplitudes,
                        Error *error) MUST_CHECK;
