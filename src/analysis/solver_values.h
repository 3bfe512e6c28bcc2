/* An iterative method's automatic TV weight and field, from a sample of corrected sinograms. */
#pragma once

#include "geometry/geometry.h"

/* What one sinogram shows, in line integrals and binned pixels. */
typedef struct {
    float noise;       /* the deviation of a ray through the sample */
    float mass;        /* the sum over a view */
    float attenuation; /* of a uniform disc with the same sum and sum of squares */
    float end_ratio;   /* of the largest attenuation at the detector's ends to that through the axis */
} SinogramMeasures;

/* Rays from `opaque` up count as air, so that metal does not pass for the whole sample. */
bool sinogram_measure(const float *sinogram, const Geometry *geometry, float opaque, SinogramMeasures *measures,
                      Error *error) MUST_CHECK;

/* In attenuation per binned pixel; 0 if the sinograms are blank. `in_3d` says that TV also joins the slices. */
bool choose_solver_weight(const SinogramMeasures *measures, int count, const Geometry *geometry, bool in_3d,
                          double *weight, Error *error) MUST_CHECK;

int choose_field_size(const SinogramMeasures *measures, int count, const Geometry *geometry);
