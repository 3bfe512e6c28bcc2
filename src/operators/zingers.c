#include "operators/zingers.h"

#include "operators/correction.h"

static bool is_wanted(const Input *input) {
    return !isnan(input->settings->correction.zingers);
}

static bool create(Correction *self, Heap *heap, Error *error) {
    (void)heap, (void)error;
    self->reach = self->input->settings->correction.zinger_size_px / 2;
    return true;
}

static bool run(const Correction *self, Device *device, const CorrectionJob *job, Error *error) {
    const ZingerJob own = {.extent = job->extent,
                           .in = job->in,
                           .out = job->out,
                           .rows = self->in.rows,
                           .reach = self->reach,
                           .threshold = (float)self->input->settings->correction.zingers,
                           .integrals = !self->in.transmission};
    return apply_zingers(device, &own, error);
}

const CorrectionKind ZINGERS = {
    .stage = "zingers", .counts_events = true, .is_wanted = is_wanted, .create = create, .run = run};
