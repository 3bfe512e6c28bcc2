#include "operators/normalise.h"

#include "operators/correction.h"

typedef struct {
    const FlatMix *flat_mix;
} State;

NormaliseJob normalise_job(const Input *input, Extent extent, Planes raw, Planes references, Planes out) {
    const Scan *scan = input->scan;
    return (NormaliseJob){.extent = extent,
                          .raw = raw,
                          .references = references,
                          .out = out,
                          .flat_mix = input->references.mix,
                          .type = scan->frames[FRAMES_VIEWS].type,
                          .values = scan->values,
                          .to_line_integrals = true,
                          .min_transmission = (float)input->settings->correction.min_transmission,
                          .flat_scale = input->references.flat_scale,
                          .least_beam = input->references.least_beam,
                          .detector_rows = {0, scan->rows},
                          .detector_columns = scan->columns,
                          .first_column = input->selection.first_column};
}

static bool create(Correction *self, Heap *heap, Error *error) {
    (void)heap, (void)error;
    self->reach = FILL_REACH_ROWS;
    return true;
}

static void reserve(Correction *self, Arena *arena) {
    State *state = self->state;
    const FlatMix *mix = self->input->references.mix;
    if (mix) state->flat_mix = arena_copy(arena, mix, self->input->selection.views * (int64_t)sizeof *mix);
}

static bool run(const Correction *self, Device *device, const CorrectionJob *job, Error *error) {
    const State *state = self->state;
    NormaliseJob own = normalise_job(self->input, job->extent, job->in, job->references, job->out);
    own.flat_mix = state->flat_mix;
    own.to_line_integrals = !self->out.transmission;
    return apply_normalise(device, &own, error);
}

const CorrectionKind NORMALISE = {.stage = "normalise",
                                  .counts_events = true,
                                  .state_bytes = sizeof(State),
                                  .create = create,
                                  .reserve = reserve,
                                  .run = run};
