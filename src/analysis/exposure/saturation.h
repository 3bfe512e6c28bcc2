/* Finds views and flats that are clipped at the top of the camera's range. */
#pragma once

#include "analysis/exposure/views.h"

typedef struct {
    float value; /* NAN unless the flats are clipped */
    float share; /* of their pixels */
} FlatClipping;

/* Marks sound views only. `scratch` has room for a number for each view. */
FlatClipping mark_saturated_views(const PixelGrid *grid, ViewMeasure *views, float *scratch);
