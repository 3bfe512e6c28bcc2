#include "operators/rings/mean.h"

#include <stdlib.h>

#include "geometry/angles.h"
#include "operators/rings/limits.h"

enum { MOST_SECTORS = 9 };

typedef struct {
    int *by_direction;
    NarrowJob sectors;
} State;

static bool is_wanted(const Input *input) {
    return input->settings->correction.rings == RINGS_MEAN || input->settings->correction.rings == RINGS_STRIPES;
}

static bool create(Correction *self, Heap *heap, Error *error) {
    State *state = self->state;
    const Selection *selection = &self->input->selection;
    state->by_direction = heap_allocate(heap, selection->views, sizeof(int), error);
    Direction *directions = sort_directions(selection->angles, selection->views, 2 * M_PI, error);
    const bool ok = state->by_direction && directions;
    for (int rank = 0; ok && rank < selection->views; rank++) state->by_direction[rank] = directions[rank].view;
    free(directions);
    return ok;
}

static void reserve(Correction *self, Arena *arena) {
    State *state = self->state;
    const int views = self->input->selection.views;
    state->by_direction = arena_copy(arena, state->by_direction, views * (int64_t)sizeof(int));
    state->sectors =
        narrow_reserve(self->batch, min_int(MOST_SECTORS, views), self->in.columns, ring_window_width(self), arena);
}

static bool run(const Correction *self, Device *device, const CorrectionJob *job, Error *error) {
    const State *state = self->state;
    const MeanJob views = {.extent = job->extent,
                           .sinograms = job->out,
                           .levels = state->sectors.levels,
                           .narrow = state->sectors.narrow,
                           .stripes = state->sectors.smooth,
                           .by_direction = state->by_direction,
                           .views = job->extent.lines,
                           .sectors = state->sectors.extent.lines,
                           .largest_change = ring_largest_change(self)};
    MeanJob sectors = views, profile = views;
    sectors.extent.lines = views.sectors;
    profile.extent.lines = 1;
    return apply_sector_mean(device, &sectors, error) &&
           narrow_find(&state->sectors, device, job->extent.planes, error) &&
           apply_lasting_stripe(device, &profile, error) && apply_subtract_stripe(device, &views, error);
}

static void fill_in(const Correction *self, Settings *resolved) {
    resolved->correction.rings_width_px = ring_window_width(self);
}

const CorrectionKind RINGS_BY_MEAN = {.stage = "rings",
                                      .revision = 1,
                                      .state_bytes = sizeof(State),
                                      .is_wanted = is_wanted,
                                      .create = create,
                                      .reserve = reserve,
                                      .run = run,
                                      .fill_in = fill_in};
