#include "operators/rings/sorting.h"

#include "operators/rings/limits.h"

typedef struct {
    Planes profiles, filled;
    SortJob sort; /* of the largest batch: a line for each column of a sinogram */
} State;

static bool is_wanted(const Input *input) {
    return input->settings->correction.rings == RINGS_STRIPES;
}

static void reserve(Correction *self, Arena *arena) {
    State *state = self->state;
    const int views = self->input->selection.views, columns = self->in.columns;
    /* An odd number of cache lines, so that one rank of neighbouring columns is not all in one cache set. */
    const int stride = round_up(views, 32) + 16;
    state->profiles = arena_planes(arena, self->batch, PROFILE_LINES, columns);
    state->filled = arena_planes(arena, self->batch, views, columns);
    state->sort.extent = (Extent){.planes = {0, self->batch}, .lines = columns, .columns = views};
    state->sort.values = arena_planes(arena, self->batch, columns, stride);
    state->sort.order = arena_planes(arena, self->batch, columns, stride);
    state->sort.scratch = arena_take(arena, arena->device->backend->sort_scratch(arena->device, &state->sort));
}

static bool run(const Correction *self, Device *device, const CorrectionJob *job, Error *error) {
    const State *state = self->state;
    SortJob sort = state->sort;
    sort.extent.planes = job->extent.planes;
    sort.values.origin = sort.order.origin = job->extent.planes.first;
    const CorrectionSettings *settings = &self->input->settings->correction;
    const RingJob views = {.extent = job->extent,
                           .sinograms = job->out,
                           .profiles = state->profiles,
                           .filled = state->filled,
                           .sorted = sort.values,
                           .order = sort.order,
                           .views = job->extent.lines,
                           .columns = job->extent.columns,
                           .width = ring_window_width(self),
                           .large_width = max_int(settings->rings_large_width_px, ring_window_width(self)),
                           .snr = (float)settings->rings_snr,
                           .largest_change = ring_largest_change(self)};
    RingJob profile = views, columns = views, runs = views;
    profile.extent.lines = 1;
    columns.extent = runs.extent = sort.extent;
    runs.extent.lines = divide_up(profile.columns, STRIPE_RUN);
    return apply_roughness(device, &profile, error) && apply_find_dead(device, &profile, error) &&
           apply_fill_dead(device, &views, error) && apply_gather_columns(device, &columns, error) &&
           device->backend->sort(device, &sort, error) && apply_column_level(device, &profile, error) &&
           apply_smooth_level(device, &profile, error) && apply_choose_width(device, &profile, error) &&
           apply_level_ranks(device, &runs, error) && apply_bound_changes(device, &views, error);
}

const CorrectionKind RINGS_BY_SORTING = {.stage = "rings",
                                         .revision = 1,
                                         .state_bytes = sizeof(State),
                                         .is_wanted = is_wanted,
                                         .reserve = reserve,
                                         .run = run};
