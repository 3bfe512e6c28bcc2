/* What filtered backprojection has in common in all beams. */
#pragma once

#include "methods/method.h"
#include "methods/ramp_filter.h"

/* The filter that the settings ask for, over these bins. */
bool fbp_filter_create(const Method *method, Span bins, RampEmphasis emphasis, RampFilter *ramp, Heap *heap,
                       Error *error) MUST_CHECK;

/* A worker's job, without its sinograms and slots. */
FilterJob fbp_filter_reserve(const Geometry *geometry, const RampFilter *ramp, PackedViews out, Arena *arena);

/* From the weighted sum over the views to output.units. */
double fbp_scale(const Input *input);
