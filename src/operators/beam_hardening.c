#include "operators/beam_hardening.h"

#include "base/log.h"
#include "operators/correction.h"

static bool is_wanted(const Input *input) {
    const double *b = input->settings->correction.beam_hardening;
    return b[0] != 0 || b[1] != 0;
}

/* The least positive root of the slope 1 + 2 b2 p + 3 b3 p^2, in a form that holds for b3 = 0 too; or infinity. */
static double peak_of(const double b[2]) {
    const double discriminant = b[0] * b[0] - 3 * b[1];
    return discriminant >= 0 && sqrt(discriminant) > b[0] ? 1 / (sqrt(discriminant) - b[0]) : INFINITY;
}

double opaque_integral(const Input *input) {
    if (input->scan->values == VALUES_LINE_INTEGRALS) return INFINITY;
    const double *b = input->settings->correction.beam_hardening;
    const double p = fmin(-log(input->settings->correction.min_transmission), peak_of(b));
    return p * (1 + p * (b[0] + p * b[1]));
}

float opaque_level(const Input *input) {
    if (input->scan->values == VALUES_LINE_INTEGRALS) return input->scan->origin.opaque_level;
    return (float)(0.98 * opaque_integral(input));
}

static bool create(Correction *self, Heap *heap, Error *error) {
    (void)heap, (void)error;
    const CorrectionSettings *given = &self->input->settings->correction;
    const double peak = peak_of(given->beam_hardening);
    if (peak < -log(given->min_transmission))
        log_warning("the polynomial of correction.beam_hardening stops rising at a line integral of %.3g (a "
                    "transmission of %.2g), so any denser ray is held at that value",
                    peak, exp(-peak));
    return true;
}

static bool run(const Correction *self, Device *device, const CorrectionJob *job, Error *error) {
    const double *b = self->input->settings->correction.beam_hardening;
    const HardeningJob own = {.extent = job->extent,
                              .sinograms = job->out,
                              .b2 = (float)b[0],
                              .b3 = (float)b[1],
                              .peak = (float)fmin(peak_of(b), 1e20)};
    return apply_beam_hardening(device, &own, error);
}

const CorrectionKind BEAM_HARDENING = {.stage = "hardening", .is_wanted = is_wanted, .create = create, .run = run};
