#include "operators/corrections.h"

extern const CorrectionKind VOXELS, NORMALISE, ZINGERS, BINNING, BEAM_LEVEL, PAGANIN, UNSHARP_MASK, LOGARITHM,
    BEAM_HARDENING, RINGS_BY_MEAN, RINGS_BY_SORTING, RINGS_BY_WAVELET, RESAMPLING;

/* In the order in which they are applied. If the frames are corrected as transmission, LOGARITHM comes between. */
static const CorrectionKind *const OF_FRAMES[] = {&NORMALISE, &ZINGERS, &BINNING, &BEAM_LEVEL, &PAGANIN, &UNSHARP_MASK};
static const CorrectionKind *const OF_SINOGRAMS[] = {&BEAM_HARDENING, &RINGS_BY_MEAN, &RINGS_BY_SORTING,
                                                     &RINGS_BY_WAVELET};

/* With nothing else to do, the first correction takes the logarithm itself. Stored line integrals stay as they are
 * where possible, because their exponential could underflow, or round small ones away. */
static bool works_on_transmission(const Input *input) {
    if (input->scan->values == VALUES_VOLUME) return false;
    for (int i = 1; i < COUNT_OF(OF_FRAMES); i++)
        if (OF_FRAMES[i]->is_wanted(input) &&
            (OF_FRAMES[i]->needs_transmission || input->scan->values != VALUES_LINE_INTEGRALS))
            return true;
    return false;
}

/* `next` holds the input, the values and the shape of the frames, which becomes that of this correction's output. */
static bool add(Corrections *corrections, const CorrectionKind *kind, Correction *next, Heap *heap, Error *error) {
    if (kind == &NORMALISE && next->input->scan->values == VALUES_VOLUME) kind = &VOXELS;
    if (kind->is_wanted && !kind->is_wanted(next->input)) return true;
    Correction *self = &corrections->list[corrections->count++];
    *self = *next;
    self->kind = kind;
    self->out = self->in;
    self->state = heap_allocate(heap, 1, kind->state_bytes, error);
    if (!self->state || (kind->create && !kind->create(self, heap, error))) return false;
    self->out.rows /= self->binning;
    self->out.columns /= self->binning;
    if (kind->block_height) self->block = kind->block_height(self, 1);
    if (!self->in_place) corrections->frame_count = corrections->count;
    next->in = self->out;
    return true;
}

/* RESAMPLING comes last, because it takes each pixel's stripe out of its row and column. */
bool corrections_create(const Input *input, const AutoValues *values, Corrections *corrections, Heap *heap,
                        Error *error) {
    const int most = COUNT_OF(OF_FRAMES) + 1 + COUNT_OF(OF_SINOGRAMS) + 1;
    *corrections = (Corrections){.list = heap_allocate(heap, most, sizeof(Correction), error)};
    Correction next = {.input = input,
                       .values = values,
                       .in = {.rows = input->scan->rows,
                              .columns = input->selection.width * input->selection.binning,
                              .transmission = works_on_transmission(input)},
                       .binning = 1};
    bool ok = corrections->list != NULL;
    for (int i = 0; ok && i < COUNT_OF(OF_FRAMES); i++) ok = add(corrections, OF_FRAMES[i], &next, heap, error);
    ok = ok && (!next.in.transmission || add(corrections, &LOGARITHM, &next, heap, error));
    next.in_place = true;
    for (int i = 0; ok && i < COUNT_OF(OF_SINOGRAMS); i++) ok = add(corrections, OF_SINOGRAMS[i], &next, heap, error);
    next.in_place = false;
    const bool moves = values->tilt_deg != 0 || selection_moves_vertically(&input->selection);
    return ok && (!moves || add(corrections, &RESAMPLING, &next, heap, error));
}

void corrections_warn(const Corrections *corrections) {
    for (const Correction *self = corrections->list; self < corrections->list + corrections->count; self++)
        if (self->kind->warn) self->kind->warn(self);
}

Corrections corrections_reserve(const Corrections *shared, int slab, double memory_share, Arena *arena) {
    Corrections own = *shared;
    own.list = arena_state(arena, shared->list, (size_t)shared->count * sizeof *shared->list);
    if (!own.list) return (Corrections){0};
    for (Correction *self = own.list; self < own.list + own.count; self++) {
        if (self->block) self->block = self->kind->block_height(self, memory_share);
        self->batch = self->block ? self->block : divide_up(slab, self->binning);
        self->state = arena_state(arena, self->state, self->kind->state_bytes);
        if (!self->state) return (Corrections){0};
        if (self->kind->reserve) self->kind->reserve(self, arena);
    }
    return own;
}

Span correction_output(const Correction *correction, Span wanted) {
    const int height = correction->block;
    if (height == 0) return wanted;
    /* Only a worker's copy has a batch. Its blocks may be lower than the shared ones, and so start on any row. */
    if (correction->batch == 0) return span_widened(wanted, height - 1, correction->out.rows);
    return (Span){wanted.first / height * height, min_int(round_up(wanted.end, height), correction->out.rows)};
}

Span correction_input(const Correction *correction, Span output) {
    const Span under = {output.first * correction->binning, output.end * correction->binning};
    return span_widened(under, correction->reach, correction->in.rows);
}

Span corrections_raw_rows(const Corrections *corrections, Span rows) {
    for (int i = corrections->frame_count - 1; i >= 0; i--)
        rows = correction_input(&corrections->list[i], correction_output(&corrections->list[i], rows));
    return rows;
}
