#include "operators/rings/profiles.h"

#include "operators/correction.h"

/* A window of fixed width would take a narrow detector's sample for stripes. */
int ring_window_width(const Correction *self) {
    const int given = self->input->settings->correction.rings_width_px;
    return given ? given : clamp_int(self->in.columns / 48 | 1, 5, 21);
}

RingJob ring_job(const Correction *self, Span rows, Planes sinograms, Planes profiles) {
    const CorrectionSettings *settings = &self->input->settings->correction;
    const bool has_floor = self->input->scan->values != VALUES_LINE_INTEGRALS;
    return (RingJob){.extent = {.planes = rows, .lines = 1, .columns = self->in.columns},
                     .sinograms = sinograms,
                     .profiles = profiles,
                     .views = self->input->selection.views,
                     .columns = self->in.columns,
                     .width = ring_window_width(self),
                     .large_width = max_int(settings->rings_large_width_px, ring_window_width(self)),
                     .snr = (float)settings->rings_snr,
                     .largest_change = has_floor ? (float)(-0.25 * log(settings->min_transmission)) : INFINITY};
}
