/* From the keys and the centre to the geometry: where the axis lies in each view, and where the grid lies around it. */
#pragma once

#include "geometry/geometry.h"
#include "input/input.h"
#include "params/auto_values.h"
#include "volume/volume.h"

/* For a beam whose rays cross the rows. Until the grid is placed, it is taken to be as wide as it can get. */
void place_beam(const Input *input, double tilt_deg, Geometry *geometry);

/* Fills in the views' centres and weights, the overlap, and the grid within a slice. `values` has the centre and
 * the tilt, and `rim` is how far beyond the mask voxels are needed. */
bool place_grid(const Input *input, const AutoValues *values, int rim, Geometry *geometry, Heap *heap,
                Error *error) MUST_CHECK;

/* The geometry of the corrected sinograms, taken as a scan of their own. The centre may be NAN. */
const SinogramFacts *describe_sinograms(const Input *input, const AutoValues *values, Heap *heap,
                                        Error *error) MUST_CHECK;
