/* A beam of many energies gets more penetrating on its way, so long paths attenuate too little and a body looks cupped.
 * The polynomial p + b2 p^2 + b3 p^3 makes the line integral p proportional to the path again. */
#pragma once

#include "backend/backend.h"

typedef struct {
    Extent extent;
    Planes sinograms;
    float b2, b3;
    float peak; /* the p at which the polynomial stops rising; denser rays are held there */
} HardeningJob;

SHARED_INLINE Event beam_hardening_at(const HardeningJob *job, int sinogram, int view, int column) {
    float *value = line_of(&job->sinograms, sinogram, view) + column;
    const float p = min_float(*value, job->peak), corrected = p * (1 + p * (job->b2 + p * job->b3));
    /* The cube of a stored line integral may be infinite, which the filter would turn into NaN. */
    *value = max_float(min_float(corrected, 1e20F), -1e20F);
    return EVENT_NONE;
}

DECLARE_FORMULA(beam_hardening, HardeningJob);

/* The line integral of a ray at correction.min_transmission, after this correction. No other ray has more. It is
 * infinite for stored line integrals, which have no such floor. */
struct Input;
double opaque_integral(const struct Input *input);

/* Line integrals from this one up were held at the least transmission. Ring removal moves such a value a little. */
float opaque_level(const struct Input *input);
