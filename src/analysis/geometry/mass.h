/* A sample that stays in the field has the same mass in every view, and its centre of mass follows a sinusoid. */
#pragma once

#include "analysis/sinograms.h"

typedef struct {
    bool shades_side[2]; /* the sample reaches past the first or the last column */
    double wander;       /* pixels, from end to end, that the sinusoid does not explain; 0 unless it is significant */
} MassFit;

bool mass_measure(const Sinograms *sinograms, MassFit *fit, Error *error) MUST_CHECK;
