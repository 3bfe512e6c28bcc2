/* A run's slices go to its output folder, which may hold some of them already. */
#include <stdlib.h>

#include "base/clock.h"
#include "run/destination.h"
#include "run/summary.h"
#include "volume/output.h"

typedef struct {
    Output *output;
    Span *ranges;
    int missing;
} State;

/* Shards get equal numbers of whole blocks. */
static Span shard_slices(const Shard *shard, int slices, int depth) {
    const int64_t blocks = divide_up(slices, depth);
    return (Span){min_int((int)(blocks * shard->index / shard->count) * depth, slices),
                  min_int((int)(blocks * (shard->index + 1) / shard->count) * depth, slices)};
}

static bool open_folder(Run *run, Span *slices, Error *error) {
    const Command *command = run->command;
    const Input *input = run->input;
    const OutputRequest request = {.settings = &run->settings,
                                   .fingerprint = input->scan->fingerprint,
                                   .views_fingerprint = input->scan->views_fingerprint,
                                   .side_files = input->side_files,
                                   .sharded = command->shard.given,
                                   .restart = command->restart,
                                   .dry_run = command->dry_run};
    State *state = run->state = allocate(1, sizeof *state, error);
    if (state) state->output = output_open(&request, error);
    if (!state || !state->output) return false;
    *slices = shard_slices(&command->shard, run->plan->geometry.grid.slices, output_depth(state->output));
    return true;
}

static bool published(const Run *run, AutoValues *values) {
    const State *state = run->state;
    return output_published_values(state->output, values);
}

static bool publish(Run *run, AutoValues *values, Error *error) {
    const State *state = run->state;
    Settings resolved;
    plan_resolve_settings(run->plan, &resolved);
    return output_publish(state->output, values, &resolved, error);
}

static bool write_block(void *output, Span block, Strips *strips, int64_t clipped, int writer, Error *error) {
    (void)writer;
    return output_write(output, block, strips, clipped, error);
}

/* Slices already done between missing ones are computed again where two halos would cost more. */
static bool begin(Run *run, Span slices, Work *work, Error *error) {
    State *state = run->state;
    const VolumeShape shape = volume_shape(run->plan);
    if (!output_begin(state->output, &shape, slices.first, slices.end, run->resources->pool, error)) return false;
    Span *ranges = state->ranges = allocate(span_length(slices) / 2 + 1, sizeof *ranges, error);
    if (!ranges) return false;
    int count = 0;
    for (int slice = slices.first; slice < slices.end; slice++) {
        if (output_has_slice(state->output, slice)) continue;
        state->missing++;
        if (count == 0 || slice - ranges[count - 1].end > 2 * run->plan->denoiser.reach[2])
            ranges[count++].first = slice;
        ranges[count - 1].end = slice + 1;
    }
    *work = (Work){.plan = run->plan,
                   .ranges = ranges,
                   .range_count = count,
                   .sink = {.take = write_block,
                            .context = state->output,
                            .depth = output_depth(state->output),
                            .strip_bytes = output_strip_bytes(state->output)},
                   .show_progress = true};
    if (run->command->dry_run) summarise_plan(run->plan, state->missing, stdout);
    return true;
}

static bool finish(Run *run, Error *error) {
    const State *state = run->state;
    Resources *resources = run->resources;
    summarise_events(run->plan, state->missing, run->events);
    Device described[MAX_WORKERS];
    const char *names[MAX_WORKERS];
    RunReport report = {.devices = names, .timings = resources->timings, .scan = run->summary, .started = run->started};
    for (int i = 0; run->has_devices && i < resources->devices.count; i++) {
        described[i] = *resources->devices.list[i].device;
        names[report.device_count++] = described[i].name;
    }
    /* Unpinning takes about as long as the preview and the record. */
    if (run->has_devices && run->is_last) devices_begin_closing(&resources->devices);
    if (!output_finish(state->output, &report, resources->pool, error)) return false;
    timings_log(resources->timings);
    if (state->missing)
        log_info("wrote %d slices to %s in %.2f s", state->missing, run->settings.output.path,
                 clock_seconds() - run->started);
    else
        log_info("nothing to do: %s has every slice asked for", run->settings.output.path);
    return true;
}

static void close_folder(Run *run) {
    State *state = run->state;
    if (!state) return;
    output_close(state->output);
    free(state->ranges);
    free(state);
}

const Destination TO_VOLUME = {.open = open_folder,
                               .published = published,
                               .publish = publish,
                               .begin = begin,
                               .finish = finish,
                               .close = close_folder};
