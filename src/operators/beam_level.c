#include "operators/beam_level.h"

#include "operators/correction.h"

typedef struct {
    int *air_columns, air_count;
    Planes levels;
} State;

/* Counts without flats have nothing else to take the open beam from. */
static bool is_wanted(const Input *input) {
    return input->settings->correction.beam == BEAM_BORDERS ||
           (input->scan->values == VALUES_COUNTS && input->references.flat_count == 0);
}

/* Lists the bins that correction.air_columns holds wholly. */
static bool create(Correction *self, Heap *heap, Error *error) {
    State *state = self->state;
    const Input *input = self->input;
    const RangeList *list = &input->settings->correction.air_columns;
    const Selection *selection = &input->selection;
    if (list->count == 0) return true;
    state->air_columns = heap_allocate(heap, selection->width, sizeof(int), error);
    bool *is_air = heap_allocate(heap, input->scan->columns, sizeof(bool), error);
    bool ok = state->air_columns && is_air;
    for (int i = 0; ok && i < list->count; i++) {
        Span span;
        ok = resolve_range(list->ranges[i], input->scan->columns, "correction.air_columns", "columns of the detector",
                           &span, error);
        for (int64_t column = span.first; ok && column < span.end; column += list->ranges[i].step)
            is_air[column] = true;
    }
    for (int bin = 0; ok && bin < selection->width; bin++) {
        bool whole = true;
        for (int i = 0; i < selection->binning; i++)
            whole = whole && is_air[selection->first_column + bin * selection->binning + i];
        if (whole) state->air_columns[state->air_count++] = bin;
    }
    if (ok && state->air_count == 0)
        return FAIL(error, STATUS_USAGE, "correction.air_columns holds no whole bin inside input.columns; widen it");
    return ok;
}

static void reserve(Correction *self, Arena *arena) {
    State *state = self->state;
    state->levels = arena_planes(arena, self->batch, 1, self->input->selection.views);
    state->air_columns = arena_copy(arena, state->air_columns, state->air_count * (int64_t)sizeof(int));
}

static bool run(const Correction *self, Device *device, const CorrectionJob *job, Error *error) {
    const State *state = self->state;
    const BeamJob scale = {.extent = job->extent,
                           .in = job->in,
                           .levels = state->levels,
                           .out = job->out,
                           .width = job->extent.columns,
                           .air_columns = state->air_columns,
                           .air_count = state->air_count,
                           .integrals = !self->in.transmission};
    BeamJob measure = scale;
    measure.extent = (Extent){.planes = job->extent.planes, .lines = 1, .columns = job->extent.lines};
    return apply_beam_level(device, &measure, error) && apply_beam_scale(device, &scale, error);
}

static void fill_in(const Correction *self, Settings *resolved) {
    (void)self;
    resolved->correction.beam = BEAM_BORDERS;
}

const CorrectionKind BEAM_LEVEL = {.stage = "beam",
                                   .state_bytes = sizeof(State),
                                   .is_wanted = is_wanted,
                                   .create = create,
                                   .reserve = reserve,
                                   .run = run,
                                   .fill_in = fill_in};
