#include "operators/rings/limits.h"

#include "operators/beam_hardening.h"

/* A window of fixed width would take a narrow detector's sample for stripes. */
int ring_window_width(const Correction *self) {
    const int given = self->input->settings->correction.rings_width_px;
    return given ? given : clamp_int(self->in.columns / 48 | 1, 5, 21);
}

float ring_largest_change(const Correction *self) {
    return (float)(0.25 * opaque_integral(self->input));
}
