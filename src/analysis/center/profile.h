/* Filters along one row of the detector. Each treats a profile and its mirror image alike. */
#pragma once

#include "base/error.h"

/* The narrow peaks and dips of a mean view. Slopes and edges are left out. */
bool profile_find_stripes(const float *mean, int width, float *stripes, Error *error) MUST_CHECK;

/* Pulls in single pixels that stand far beyond both neighbours, such as zingers. */
void profile_clip_spikes(const float *profile, int width, float *clipped);

/* sum[u] += weight * profile(u + shift), interpolated linearly, with the end values continued. */
void profile_add_shifted(const float *profile, int width, double shift, float weight, float *sum);
