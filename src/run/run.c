#include "run/run.h"

#include <stdlib.h>

#include "base/clock.h"
#include "run/axis.h"
#include "run/report.h"
#include "run/sample.h"

typedef struct {
    Workshop *workshop;
    const Command *command;
    const Settings *settings;
    double started;
    Scan *scan;
    Plan *plan;
    Output *output;
    Settled settled;
    Span own; /* this shard's slices */
    Span *ranges;
    int range_count, missing;
    bool has_devices;
} Run;

static bool open_run(Run *run, Error *error) {
    Pool *pool = run->workshop->resources.pool;
    const Shard *shard = &run->command->shard;
    run->scan = scan_open(&run->settings->input, pool, error);
    run->plan = run->scan ? plan_create(run->settings, run->scan, pool, error) : NULL;
    if (!run->plan) return false;
    const int64_t slices = run->plan->selection.slices;
    run->own = (Span){(int)(slices * shard->index / shard->count), (int)(slices * (shard->index + 1) / shard->count)};
    const OutputRequest request = {.settings = run->settings,
                                   .fingerprint = run->scan->fingerprint,
                                   .views_fingerprint = run->scan->views_fingerprint,
                                   .side_files = run->plan->side_files,
                                   .sharded = shard->given,
                                   .restart = run->command->restart,
                                   .dry_run = run->command->dry_run};
    run->output = output_open(&request, error);
    timings_add(run->workshop->resources.timings, STAGE_OPEN, clock_seconds() - run->started);
    return run->output != NULL;
}

static bool wait_for_devices(Run *run, Error *error) {
    const double started = clock_seconds();
    run->has_devices = crew_wait(&run->workshop->crew, error);
    timings_add(run->workshop->resources.timings, STAGE_START, clock_seconds() - started);
    return run->has_devices;
}

/* The two back ends round differently, so one volume comes from one of them. */
static bool use_settled_backend(Run *run, Error *error) {
    const BackendKind settled = run->settled.backend, asked = run->settings->run.backend;
    const char *name = settled == BACKEND_CPU ? "cpu" : "cuda";
    if (asked != BACKEND_AUTO && asked != settled)
        return FAIL(error, STATUS_USAGE,
                    "%s was begun on the %s back end; set run.backend = %s to go on, or use --restart",
                    run->settings->output.path, name, name);
    if (asked == BACKEND_AUTO && settled == BACKEND_CPU)
        workshop_ask_for_devices(run->workshop, &run->settings->run, BACKEND_CPU);
    if (!wait_for_devices(run, error)) return false;
    if (crew_kind(&run->workshop->crew) == settled) return true;
    return FAIL(error, STATUS_FAILED,
                "%s was begun on a GPU, and none can be used here; go on with it on a GPU node, or use --restart",
                run->settings->output.path);
}

/* Frames that are compressed whole cost a full decode for any row, so all rows that the run will need are kept. */
static bool hold_rows(Run *run, const Span *ranges, int range_count, bool for_center, Error *error) {
    const bool whole_frames = 2 * run->scan->frames[FRAMES_VIEWS].rows_decoded_together > max_int(run->scan->rows, 2);
    if (!whole_frames || run->command->dry_run) return true;
    const double started = clock_seconds();
    const bool ok = workshop_hold_rows(
        run->workshop, &(Work){.plan = run->plan, .ranges = ranges, .range_count = range_count}, for_center, error);
    timings_add(run->workshop->resources.timings, STAGE_READ, clock_seconds() - started);
    return ok;
}

static bool find_automatic_values(Run *run, Error *error) {
    Plan *plan = run->plan;
    const Resources *resources = &run->workshop->resources;
    double center = run->settings->geometry.center;
    const bool sampling = sample_is_needed(run->settings);
    const Span needed = sampling ? (Span){0, plan->selection.slices} : run->own;
    if ((isnan(center) || sampling) && !hold_rows(run, &needed, span_length(needed) > 0, isnan(center), error))
        return false;
    if (isnan(center) && !axis_find(plan, resources, &center, error)) return false;
    if (!plan_set_center(plan, run->settings, center, error) || !wait_for_devices(run, error)) return false;
    if (!run->command->dry_run && !sample_settle(plan, run->workshop, false, error)) return false;
    const Settings *found = &plan->settings;
    const bool integers = found->output.type != VOXEL_FLOAT32;
    run->settled =
        (Settled){.center = center,
                  .range = {integers ? found->output.range[0] : NAN, integers ? found->output.range[1] : NAN},
                  .tv_weight = found->denoise.method == DENOISE_TV ? found->denoise.tv_weight : NAN,
                  .backend = crew_kind(resources->crew)};
    return true;
}

static bool adopt_settled(Run *run, Error *error) {
    Settings *resolved = &run->plan->settings;
    const Settled *settled = &run->settled;
    if (!isnan(settled->tv_weight)) resolved->denoise.tv_weight = settled->tv_weight;
    for (int i = 0; i < 2 && !isnan(settled->range[0]); i++) resolved->output.range[i] = settled->range[i];
    const bool planned = run->plan->geometry.rays && resolved->geometry.center == settled->center;
    return planned || plan_set_center(run->plan, run->settings, settled->center, error);
}

static bool settle(Run *run, Error *error) {
    if (!(output_settled(run->output, &run->settled) ? adopt_settled : find_automatic_values)(run, error)) return false;
    return run->command->dry_run ||
           (output_publish(run->output, &run->settled, &run->plan->settings, error) && adopt_settled(run, error));
}

/* Slices already done between missing ones are computed again where two halos would cost more. */
static bool find_missing(Run *run, Error *error) {
    const VolumeShape shape = volume_shape(run->plan);
    if (!output_begin(run->output, &shape, run->own.first, run->own.end, run->workshop->resources.pool, error))
        return false;
    run->ranges = allocate(span_length(run->own) / 2 + 1, sizeof *run->ranges, error);
    if (!run->ranges) return false;
    const int bridged = 2 * plan_denoise_reach(run->plan, 2);
    for (int slice = run->own.first; slice < run->own.end; slice++) {
        if (output_has_slice(run->output, slice)) continue;
        run->missing++;
        if (run->range_count == 0 || slice - run->ranges[run->range_count - 1].end > bridged)
            run->ranges[run->range_count++].first = slice;
        run->ranges[run->range_count - 1].end = slice + 1;
    }
    return true;
}

static bool write_slice(void *output, int slice, Strips *strips, int64_t clipped, int writer, Error *error) {
    (void)writer;
    return output_write_slice(output, slice, strips, clipped, error);
}

static bool compute(Run *run, Error *error) {
    const Sink sink = {write_slice, run->output, output_strip_bytes(run->output)};
    const Work work = {run->plan, run->ranges, run->range_count, sink, true};
    if (run->command->dry_run) report_plan(run->plan, run->missing, stdout);
    if (run->missing == 0) return true;
    if (!hold_rows(run, run->ranges, run->range_count, false, error) || !use_settled_backend(run, error)) return false;
    if (run->command->dry_run) return pipeline_describe(&work, &run->workshop->resources, stdout, error);
    report_start(run->plan, run->missing);
    int64_t events[EVENT_KINDS];
    if (!pipeline_run(&work, &run->workshop->resources, events, error)) return false;
    report_events(run->plan, run->missing, events);
    return true;
}

static bool finish(Run *run, Error *error) {
    const Resources *resources = &run->workshop->resources;
    Device described[MAX_WORKERS];
    const char *devices[MAX_WORKERS];
    StageSeconds stages[STAGE_COUNT];
    RunReport report = {.devices = devices, .stages = stages, .started = run->started};
    for (int i = 0; run->has_devices && i < resources->crew->count; i++) {
        described[i] = *resources->crew->members[i].device;
        devices[report.device_count++] = described[i].name;
    }
    /* Unpinning takes about as long as the preview and the record. */
    if (run->has_devices && !run->workshop->has_later_runs) crew_begin_dismissal(resources->crew);
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        if (timings_total(resources->timings, stage) > 0)
            stages[report.stage_count++] = (StageSeconds){stage_name(stage), timings_total(resources->timings, stage)};
    if (!output_finish(run->output, &report, resources->pool, error)) return false;
    timings_log(resources->timings);
    if (run->missing)
        log_info("wrote %d slices to %s in %.2f s", run->missing, run->settings->output.path,
                 clock_seconds() - run->started);
    else
        log_info("nothing to do: %s has every slice asked for", run->settings->output.path);
    return true;
}

bool run_reconstruction(Workshop *workshop, const Command *command, const Settings *settings, double range[2],
                        Error *error) {
    Run run = {.workshop = workshop, .command = command, .settings = settings, .started = clock_seconds()};
    workshop_ask_for_devices(workshop, &settings->run, settings->run.backend);
    workshop->resources.timings = timings_create(error);
    const bool ok = workshop->resources.timings && workshop_equip(workshop, &settings->run, error) &&
                    open_run(&run, error) && settle(&run, error) && find_missing(&run, error) && compute(&run, error) &&
                    (command->dry_run || finish(&run, error));
    for (int i = 0; i < 2; i++) range[i] = ok && isnan(settings->output.range[0]) ? run.settled.range[i] : NAN;
    free(run.ranges);
    if (run.output) output_close(run.output);
    row_cache_drop(&workshop->cache);
    plan_destroy(run.plan);
    if (run.scan) scan_close(run.scan);
    timings_destroy(workshop->resources.timings);
    workshop->resources.timings = NULL;
    return ok;
}
