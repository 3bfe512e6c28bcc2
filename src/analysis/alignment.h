/* geometry.align: each view's shifts, measured on the corrected sinograms of the whole detector. */
#pragma once

#include "pipeline/work.h"

/* `start` has a rough centre and the tilt. In a direction where no shifts improve the scan, they are 0, and the user is
 * told. The result does not depend on the selected rows or on the memory caps; caps that are too low are an error. */
bool alignment_measure(const Input *input, const AutoValues *start, Resources *resources, ViewShifts *shifts,
                       Error *error) MUST_CHECK;
