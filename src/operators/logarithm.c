#include "operators/logarithm.h"

#include "operators/correction.h"

/* Stored line integrals were turned into exp(-value), which must not be lost under the least transmission. */
static bool create(Correction *self, Heap *heap, Error *error) {
    (void)heap;
    const Input *input = self->input;
    self->out.transmission = false;
    if (input->scan->values != VALUES_LINE_INTEGRALS) return true;
    float level;
    if (!measure_view_level(input->scan, &input->selection, input->pool, &level, error)) return false;
    if (fabsf(level) < -log(input->settings->correction.min_transmission)) return true;
    return FAIL(error, STATUS_USAGE,
                "%s: line integrals of about %.3g are no attenuation, so Paganin and the unsharp mask cannot work on "
                "their transmission; rescale the data, or leave out the [phase] keys",
                input->settings->input.path, level);
}

static bool run(const Correction *self, Device *device, const CorrectionJob *job, Error *error) {
    const LogarithmJob own = {.extent = job->extent,
                              .in = job->in,
                              .out = job->out,
                              .min_transmission = (float)self->input->settings->correction.min_transmission};
    return apply_logarithm(device, &own, error);
}

const CorrectionKind LOGARITHM = {.stage = "logarithm", .counts_events = true, .create = create, .run = run};
