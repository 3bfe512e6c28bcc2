/* Sudden sideways motion, from each view's likeness to the next in angle. It needs no centre and no air beside the
 * sample. A full turn ends where it began, so there a drift shows as a jump too. */
#pragma once

#include "analysis/sinograms.h"

typedef struct {
    double pixels; /* 0 if no jump is significant */
    int views[2];  /* to either side of it, ascending, and numbered as input.exclude counts them */
} Jump;

bool jump_measure(const Sinograms *sinograms, Jump *jump, Error *error) MUST_CHECK;
