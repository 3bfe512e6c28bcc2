/* A row's displacement, from the phase of its pairs' cross-spectrum. */
#pragma once

#include "analysis/center/refine.h"

bool displacement_by_phase(const Pairs *pairs, const Fft *fft, int row, double center, Displacement *result,
                           Error *error) MUST_CHECK;
