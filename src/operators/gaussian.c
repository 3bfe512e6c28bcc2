/* denoise.method = gaussian: one convolution along each axis. */
#include "operators/denoiser.h"
#include "operators/taps.h"

typedef struct {
    Taps taps[3];
    Planes partial[2];
} State;

static bool create(Denoiser *self, Heap *heap, Error *error) {
    State *state = self->state;
    const DenoiseSettings *settings = self->settings;
    for (int axis = 0; axis < 3; axis++) {
        if (!taps_gaussian(settings->gaussian_sigma_px[axis], settings->gaussian_epsilon, &state->taps[axis], heap,
                           error))
            return false;
        self->reach[axis] = state->taps[axis].radius;
    }
    self->rim = (int)ceil(hypot(self->reach[0], self->reach[1]));
    return true;
}

static void reserve(Denoiser *self, const DenoiseSize *size, Arena *arena) {
    State *state = self->state;
    const int pitch = slice_pitch(size->width);
    self->noisy = arena_planes(arena, min_int(size->slab + 2 * self->reach[2], size->slices), size->height, pitch);
    for (int i = 0; i < 2; i++) state->partial[i] = arena_planes(arena, size->slab, size->height, pitch);
    for (int axis = 0; axis < 3; axis++) taps_reserve(&state->taps[axis], arena);
}

static bool run(Denoiser *self, Device *device, const DenoiseJob *job, Planes *result, Error *error) {
    const State *state = self->state;
    const Extent extent = {
        .planes = job->wanted, .lines = span_length(job->area.y), .columns = span_length(job->area.x)};
    const Span held[3] = {{0, extent.columns},
                          {0, extent.lines},
                          {job->volume.first, min_int(job->wanted.end + self->reach[2], job->volume.end)}};
    *result = self->noisy;
    for (int axis = ALONG_PLANES; axis >= ALONG_COLUMNS && span_length(job->wanted) > 0; axis--) {
        const BlurJob blur = {.extent = extent,
                              .in = *result,
                              .out = state->partial[axis % 2],
                              .axis = (BlurAxis)axis,
                              .held = held[axis],
                              .taps = state->taps[axis].values,
                              .radius = state->taps[axis].radius,
                              .blur_gain = 1};
        if (!device->backend->blur(device, &blur, error)) return false;
        *result = blur.out;
    }
    return true;
}

const DenoiserKind GAUSSIAN = {.state_bytes = sizeof(State), .create = create, .reserve = reserve, .run = run};
