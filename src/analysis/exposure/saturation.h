/* Finds views and flats that are clipped at the top of the camera's range. */
#pragma once

#include "analysis/exposure/views.h"

/* The value at which the views, and the flats, are clipped; NAN where they are not. */
typedef struct {
    float views, flats;
    float flat_share; /* of the pixels */
} Clipping;

/* Marks sound views only. `scratch` has room for a number for each view. */
Clipping mark_saturated_views(const PixelGrid *grid, ViewMeasure *views, float *scratch);
