/* From a measured span to a value for input.angle_step_deg. */
#pragma once

#include "analysis/sinograms.h"

/* The true step between the scan's frames, in degrees, if the stated one is even. A span close to a whole number of
 * half turns is taken to be that. */
double span_step_deg(const Sinograms *sinograms, double factor);
