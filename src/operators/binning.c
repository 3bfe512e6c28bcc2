#include "operators/binning.h"

#include "operators/correction.h"

static bool is_wanted(const Input *input) {
    return input->selection.binning > 1;
}

static bool create(Correction *self, Heap *heap, Error *error) {
    (void)heap, (void)error;
    self->binning = self->input->selection.binning;
    return true;
}

static bool run(const Correction *self, Device *device, const CorrectionJob *job, Error *error) {
    const BinJob own = {.extent = job->extent, .in = job->in, .out = job->out, .binning = self->binning};
    return apply_bin(device, &own, error);
}

const CorrectionKind BINNING = {.stage = "binning", .is_wanted = is_wanted, .create = create, .run = run};
