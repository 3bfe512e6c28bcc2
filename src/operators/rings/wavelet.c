#include "operators/rings/wavelet.h"

#include <stdlib.h>

#include "operators/rings/harmonics.h"
#include "operators/taps.h"

typedef struct {
    Harmonics harmonics;
    Taps low_pass;
    NarrowJob slow;
    Planes details, scatter;
} State;

static bool is_wanted(const Input *input) {
    return input->settings->correction.rings == RINGS_WAVELET;
}

/* A fixed number would take a narrow detector's sample for stripes. */
static int level_count(const Correction *self) {
    const int given = self->input->settings->correction.rings_levels, columns = self->in.columns;
    return given ? given : columns < 200 ? 2 : columns < 800 ? 3 : 4;
}

/* The approximation at `levels` of the undecimated db4 transform: the product over the levels of |H(2^level w)|^2,
 * where |H|^2 is the half-band filter below. */
static bool make_low_pass(int levels, Taps *taps, Heap *heap, Error *error) {
    static const double half_band[8] = {2048, 1225, 0, -245, 0, 49, 0, -5};
    taps->radius = 7 * ((1 << levels) - 1);
    const int count = 2 * taps->radius + 1;
    taps->values = heap_allocate(heap, count, sizeof(float), error);
    float *previous = heap_allocate(heap, count, sizeof(float), error);
    const bool ok = taps->values && previous;
    if (ok) taps->values[taps->radius] = 1;
    for (int level = 0; ok && level < levels; level++) {
        for (int i = 0; i < count; i++) previous[i] = taps->values[i];
        for (int i = 0; i < count; i++) {
            double sum = 0;
            for (int k = -7; k <= 7; k++) {
                const int from = i + k * (1 << level);
                if (from >= 0 && from < count) sum += half_band[abs(k)] / 4096 * previous[from];
            }
            taps->values[i] = (float)sum;
        }
    }
    return ok;
}

static bool create(Correction *self, Heap *heap, Error *error) {
    State *state = self->state;
    const Input *input = self->input;
    return harmonics_create(&input->selection, input->settings->correction.rings_sigma, &state->harmonics, heap,
                            error) &&
           make_low_pass(level_count(self), &state->low_pass, heap, error);
}

/* A median of this width removes stripes about as wide as those that the details hold. */
static int median_width(const Correction *self) {
    return 3 << (level_count(self) - 1) | 1;
}

static void reserve(Correction *self, Arena *arena) {
    State *state = self->state;
    state->slow = narrow_reserve(self->batch, state->harmonics.count, self->in.columns, median_width(self), arena);
    state->scatter = arena_planes(arena, self->batch, 1, self->in.columns);
    state->details = arena_planes(arena, self->batch, state->harmonics.count, self->in.columns);
    harmonics_reserve(&state->harmonics, arena);
    taps_reserve(&state->low_pass, arena);
}

static bool run(const Correction *self, Device *device, const CorrectionJob *job, Error *error) {
    const State *state = self->state;
    const int columns = job->extent.columns;
    const BlurJob high_pass = {
        .extent = {.planes = job->extent.planes, .lines = state->harmonics.count, .columns = columns},
        .in = state->slow.levels,
        .out = state->details,
        .axis = ALONG_COLUMNS,
        .held = {0, columns},
        .taps = state->low_pass.values,
        .radius = state->low_pass.radius,
        .original = state->slow.levels,
        .blur_gain = -1,
        .original_gain = 1};
    const WaveletJob bounds = {.extent = {.planes = job->extent.planes, .lines = 1, .columns = columns},
                               .levels = state->slow.levels,
                               .narrow = state->slow.narrow,
                               .details = state->details,
                               .scratch = state->slow.smooth,
                               .scatter = state->scatter,
                               .lines = state->harmonics.count,
                               .width = state->slow.width};
    return harmonics_analyse(&state->harmonics, device, job, state->slow.levels, error) &&
           device->backend->blur(device, &high_pass, error) &&
           narrow_find(&state->slow, device, job->extent.planes, error) &&
           apply_stripe_scatter(device, &bounds, error) && apply_bound_details(device, &bounds, error) &&
           harmonics_subtract(&state->harmonics, device, job, state->details, error);
}

static void fill_in(const Correction *self, Settings *resolved) {
    resolved->correction.rings_levels = level_count(self);
}

const CorrectionKind RINGS_BY_WAVELET = {.stage = "rings",
                                         .revision = 1,
                                         .state_bytes = sizeof(State),
                                         .is_wanted = is_wanted,
                                         .create = create,
                                         .reserve = reserve,
                                         .run = run,
                                         .fill_in = fill_in};
