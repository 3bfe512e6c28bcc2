/* A run's slices go to its output folder, which may hold some of them already. */
#include <stdlib.h>

#include "base/clock.h"
#include "pipeline/pipeline.h"
#include "run/destination.h"
#include "run/summary.h"
#include "volume/output.h"

typedef struct {
    Output *output;
    Settings stated;
    Span *ranges;
    int missing;
    double *residuals;
} State;

static BlockLayout block_layout(const Run *run) {
    const VolumeShape shape = volume_shape(run->plan);
    return output_layout(((const State *)run->state)->output, &shape);
}

/* Shards get equal numbers of whole blocks. Blocks may depend on the slices' size, and so on the centre. */
static Span shard_slices(const Run *run) {
    const Shard *shard = &run->command->shard;
    const int slices = run->plan->geometry.grid.slices, depth = block_layout(run).depth;
    const int64_t blocks = divide_up(slices, depth);
    return (Span){min_int((int)(blocks * shard->index / shard->count) * depth, slices),
                  min_int((int)(blocks * (shard->index + 1) / shard->count) * depth, slices)};
}

static bool same_number(double a, double b) {
    return a == b || (isnan(a) && isnan(b));
}

static bool name_arithmetic(void *context, const AutoValues *values, char text[ARITHMETIC_BYTES], Error *error) {
    const Run *run = context;
    const AutoValues *planned = &run->plan->values;
    const bool is_planned = values->center == planned->center && same_number(values->tv_weight, planned->tv_weight);
    Plan *plan = is_planned ? run->plan : plan_create(run->input, values, NULL, error);
    if (!plan) return false;
    snprintf(text, ARITHMETIC_BYTES, "%s", plan_arithmetic(plan).text);
    if (!is_planned) plan_destroy(plan);
    return true;
}

OutputRequest output_request(const Run *run, const Settings *stated) {
    const Command *command = run->command;
    return (OutputRequest){.settings = &run->settings,
                           .stated = stated,
                           .scan = run->input->scan,
                           .side_files = run->input->side_files,
                           .arithmetic = name_arithmetic,
                           .context = (void *)run,
                           .pool = run->resources->pool,
                           .sharded = command->shard.given,
                           .restart = command->restart,
                           .dry_run = command->dry_run};
}

static bool open_folder(Run *run, Span *slices, Error *error) {
    State *state = run->state = allocate(1, sizeof *state, error);
    if (!state) return false;
    state->stated = run->settings;
    input_fill_in(run->input, &state->stated);
    const OutputRequest request = output_request(run, &state->stated);
    state->output = output_open(&request, error);
    if (!state->output) return false;
    *slices = shard_slices(run);
    return true;
}

/* A time step that replaces a result goes the long way, which opens the devices to check the memory. */
static bool published(Run *run, AutoValues *values) {
    const State *state = run->state;
    output_published_shifts(state->output, &run->shifts);
    if (output_published_values(state->output, values)) return true;
    if (!run->shared || output_will_replace(state->output)) return false;
    *values = *run->shared;
    return true;
}

static bool count_pixels(void *output, Span block, const int64_t events[EVENT_KINDS], Error *error) {
    const PixelCounts counts = {.filled = events[EVENT_FILLED],
                                .unfillable = events[EVENT_UNFILLABLE],
                                .opaque = events[EVENT_LIMITED],
                                .zingers = events[EVENT_ZINGER]};
    return output_count_pixels(output, block, counts, error);
}

static bool write_block(void *output, Span block, Strips *strips, int64_t clipped, int writer, Error *error) {
    (void)writer;
    return output_write(output, block, strips, clipped, error);
}

static bool write_chunks(void *output, ChunkRow row, Strips *strips, int64_t clipped, Error *error) {
    return output_write_chunks(output, row, strips, clipped, error);
}

static Work work_for(const Run *run, const Span *ranges, int range_count) {
    Output *output = ((const State *)run->state)->output;
    const BlockLayout layout = block_layout(run);
    return (Work){.plan = run->plan,
                  .ranges = ranges,
                  .range_count = range_count,
                  .sink = {.take = write_block,
                           .take_chunks = write_chunks,
                           .take_events = count_pixels,
                           .context = output,
                           .depth = layout.depth,
                           .strip_bytes = layout.strip_bytes,
                           .working_bytes = layout.working_bytes,
                           .pyramid = layout.pyramid},
                  .show_progress = true};
}

/* A shard without slices checks for its siblings. */
bool volume_fits_memory(const Run *run, Error *error) {
    const Span own = shard_slices(run),
               slices = span_length(own) > 0 ? own : (Span){0, run->plan->geometry.grid.slices};
    const Work work = work_for(run, &slices, 1);
    return pipeline_check_memory(&work, run->resources, error);
}

/* An earlier result goes only for a run that fits the memory. */
static bool publish(Run *run, AutoValues *values, Error *error) {
    const State *state = run->state;
    Settings resolved;
    plan_resolve_settings(run->plan, &resolved);
    const RunIntent intent = {.resolved = &resolved,
                              .shape = volume_shape(run->plan),
                              .slices = shard_slices(run),
                              .scan = run->summary,
                              .shifts = run->shifts.known ? &run->shifts : NULL};
    if ((output_will_replace(state->output) && !volume_fits_memory(run, error)) ||
        !output_publish(state->output, values, &intent, error))
        return false;
    output_published_shifts(state->output, &run->shifts);
    return true;
}

/* Slices already done between missing ones are computed again where two halos would cost more. */
static bool begin(Run *run, Span slices, Work *work, Error *error) {
    State *state = run->state;
    const VolumeShape shape = volume_shape(run->plan);
    slices = shard_slices(run);
    if (!output_begin(state->output, &shape, slices, error)) return false;
    Span *ranges = state->ranges = allocate(span_length(slices) / 2 + 1, sizeof *ranges, error);
    if (!ranges) return false;
    const int iterations = run->plan->method.iterations, reach = run->plan->denoiser.reach[2] + run->plan->method.reach;
    if (iterations && !(state->residuals = allocate(iterations + 1, sizeof *state->residuals, error))) return false;
    int count = 0;
    for (int slice = slices.first; slice < slices.end; slice++) {
        if (output_has_slice(state->output, slice)) continue;
        state->missing++;
        if (count == 0 || slice - ranges[count - 1].end > 2 * reach) ranges[count++].first = slice;
        ranges[count - 1].end = slice + 1;
    }
    *work = work_for(run, ranges, count);
    work->residuals = state->residuals;
    corrections_warn(&run->plan->corrections);
    if (run->command->dry_run && !run->brief)
        summarise_plan(run->plan, state->missing, output_bytes_per_slice(state->output), stdout);
    return true;
}

static bool finish(Run *run, Error *error) {
    const State *state = run->state;
    Resources *resources = run->resources;
    const Selection *selection = &run->input->selection;
    const char *names[MAX_WORKERS];
    RunReport report = {.devices = names,
                        .timings = resources->timings,
                        .scan = run->summary,
                        .facts = run->plan->facts,
                        .sinogram_pixels = (int64_t)selection->views * selection->width,
                        .binning = selection->binning,
                        .iterations = run->plan->method.iterations,
                        .residuals = state->residuals,
                        .started = run->started};
    for (int i = 0; i < run->device_count; i++) names[report.device_count++] = run->device_names[i];
    /* Unpinning takes about as long as the preview and the record. */
    if (run->has_devices && run->is_last) devices_begin_closing(&resources->devices);
    if (!output_finish(state->output, &report, error)) return false;
    run->complete = output_is_complete(state->output);
    run->has_report = output_has_report(state->output);
    timings_log(resources->timings);
    if (state->missing)
        log_info("wrote %d %ss to %s in %.2f s", state->missing, slice_noun(run->settings.output.content),
                 run->settings.output.path, clock_seconds() - run->started);
    else
        log_info("nothing to do: %s has every slice asked for", run->settings.output.path);
    return true;
}

static void close_folder(Run *run) {
    State *state = run->state;
    if (!state) return;
    output_close(state->output);
    free(state->ranges);
    free(state->residuals);
    free(state);
}

const Destination TO_VOLUME = {.open = open_folder,
                               .published = published,
                               .publish = publish,
                               .begin = begin,
                               .finish = finish,
                               .close = close_folder};
