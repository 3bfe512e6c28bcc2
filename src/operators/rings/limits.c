#include "operators/rings/limits.h"

/* A window of fixed width would take a narrow detector's sample for stripes. */
int ring_window_width(const Correction *self) {
    const int given = self->input->settings->correction.rings_width_px;
    return given ? given : clamp_int(self->in.columns / 48 | 1, 5, 21);
}

float ring_largest_change(const Correction *self) {
    const bool has_floor = self->input->scan->values != VALUES_LINE_INTEGRALS;
    return has_floor ? (float)(-0.25 * log(self->input->settings->correction.min_transmission)) : INFINITY;
}
