/* --sweep: of each value's run, only the middle slice is made, and goes to the sweep's folder. */
#include <stdlib.h>

#include "run/destination.h"
#include "volume/trials.h"

typedef struct {
    Trials *trials; /* NULL in a dry run */
    Span middle;
    int finished;
} State;

static bool open_folder(Run *run, Span *slices, Error *error) {
    const int middle = run->plan->geometry.grid.slices / 2;
    *slices = (Span){middle, middle + 1};
    if (run->state) return true;
    State *state = run->state = allocate(1, sizeof *state, error);
    if (!state || run->command->dry_run) return state != NULL;
    state->trials = trials_open(&run->settings, command_sweep(run->command), error);
    return state->trials != NULL;
}

static bool add_trial(void *context, Span block, Strips *whole, int64_t clipped, int writer, Error *error) {
    (void)clipped, (void)writer;
    const Run *run = context;
    const State *state = run->state;
    const Grid *grid = &run->plan->geometry.grid;
    TrialSlice slice = {.shape = volume_shape(run->plan),
                        .type = run->plan->type,
                        .axis = {grid->mask.twice_x / 2.0, grid->mask.twice_y / 2.0},
                        .radius = min_int(grid->size, grid->seen_size) / 2.0,
                        .binning = run->input->selection.binning};
    slice.shape.slices = 1;
    slice.shape.first_row = grid->slice_rows[block.first];
    return trials_add(state->trials, &slice, whole->current.voxels, error);
}

static bool begin(Run *run, Span slices, Work *work, Error *error) {
    (void)error;
    State *state = run->state;
    const bool dry_run = run->command->dry_run;
    state->middle = slices;
    *work = (Work){.plan = run->plan,
                   .ranges = &state->middle,
                   .range_count = dry_run ? 0 : 1,
                   .sink = {.take = add_trial, .context = run, .depth = 1}};
    log_info("%s %s.tif, from row %d", dry_run ? "would write" : "writing", run->name,
             run->plan->geometry.grid.slice_rows[slices.first]);
    return true;
}

static bool finish(Run *run, Error *error) {
    State *state = run->state;
    return ++state->finished < run->command->trial_count ||
           trials_finish(state->trials, run->command->level == LOG_QUIET ? NULL : stdout, error);
}

static void close_folder(Run *run) {
    State *state = run->state;
    if (state) trials_close(state->trials);
    free(state);
}

const Destination TO_SWEEP = {
    .rereads = true, .open = open_folder, .begin = begin, .finish = finish, .close = close_folder};
