/* Finds the views for which the shutter was closed, wholly or partly, or the beam was lost. */
#pragma once

#include "analysis/exposure/views.h"

/* Marks sound views only. `scratch` has room for a number for each view. */
void mark_views_without_beam(const Input *input, ViewMeasure *views, float *scratch);
