#include "run/driver.h"

#include <stdlib.h>

#include "analysis/auto_center.h"
#include "analysis/slice_sample.h"
#include "base/clock.h"
#include "params/params.h"
#include "pipeline/pipeline.h"
#include "run/destination.h"
#include "run/resources.h"
#include "run/summary.h"
#include "scan/open.h"

/* The scan, its cached rows and the centre are kept from one value of a sweep to the next, each with what it was made
 * from. */
typedef struct {
    Run run;
    const Destination *destination;
    Span slices; /* this process's */
    Scan *scan;
    Settings scan_settings;
    uint64_t rows_digest, center_digest;
    CenterFit center;
} Driver;

static bool open_input(Driver *driver, Error *error) {
    Run *run = &driver->run;
    if (!driver->scan || !params_same_section(&run->settings, &driver->scan_settings, "input")) {
        scan_close(driver->scan);
        driver->scan_settings = run->settings;
        driver->scan = scan_open(&run->settings.input, run->resources->pool, error);
    }
    run->input = driver->scan ? input_create(&run->settings, driver->scan, run->resources->pool, error) : NULL;
    if (!run->input) return false;
    if (run->input->rows_digest != driver->rows_digest) row_cache_drop(&run->resources->cache);
    driver->rows_digest = run->input->rows_digest;
    return true;
}

static bool make_plan(Run *run, const AutoValues *values, Error *error) {
    Plan *earlier = run->plan;
    run->plan = plan_create(run->input, values, NULL, error);
    plan_destroy(earlier);
    return run->plan != NULL;
}

/* Frames that are compressed whole cost a full decode for any row, so all rows that the run will need are kept. */
static bool hold_rows(Driver *driver, const Span *ranges, int range_count, bool for_center, Error *error) {
    Run *run = &driver->run;
    const Scan *scan = driver->scan;
    const bool whole_frames = 2 * scan->frames[FRAMES_VIEWS].rows_decoded_together > max_int(scan->rows, 2);
    if (run->command->dry_run || !(whole_frames || driver->destination->rereads)) return true;
    const double started = clock_seconds();
    const Work work = {.plan = run->plan, .ranges = ranges, .range_count = range_count};
    int rows[MOST_CENTER_ROWS];
    const bool ok =
        pipeline_hold_rows(&work, rows, for_center ? auto_center_rows(run->input, rows) : 0, run->resources, error);
    timings_add(run->resources->timings, "read", clock_seconds() - started);
    return ok;
}

static bool wait_for_devices(Run *run, Error *error) {
    const double started = clock_seconds();
    run->has_devices = devices_wait(&run->resources->devices, error);
    timings_add(run->resources->timings, "start", clock_seconds() - started);
    return run->has_devices;
}

/* The centre comes first: the other values are measured on slices. */
static bool find_auto_values(Driver *driver, AutoValues *values, Error *error) {
    Run *run = &driver->run;
    const bool rereads = driver->destination->rereads, sampling = slice_sample_is_needed(run->plan);
    const uint64_t digest = auto_center_digest(run->input);
    const bool automatic = isnan(values->center), searching = automatic && digest != driver->center_digest;
    const Span needed = sampling && !rereads ? (Span){0, run->plan->geometry.grid.slices} : driver->slices;
    if ((searching || sampling) && !hold_rows(driver, &needed, span_length(needed) > 0, searching, error)) return false;
    if (searching && !auto_center_find(run->input, run->resources, &driver->center, error)) return false;
    if (automatic) {
        driver->center_digest = digest;
        values->center = driver->center.center;
    }
    if ((automatic && !make_plan(run, values, error)) || !wait_for_devices(run, error) ||
        (!run->command->dry_run && !slice_sample_measure(run->plan, run->resources, rereads, values, error)))
        return false;
    values->backend = devices_kind(&run->resources->devices);
    return true;
}

static bool complete_plan(Driver *driver, Error *error) {
    Run *run = &driver->run;
    const Destination *destination = driver->destination;
    AutoValues values = run->plan->values;
    const bool published = destination->published && destination->published(run, &values);
    if ((!published && !find_auto_values(driver, &values, error)) || !make_plan(run, &values, error)) return false;
    return !destination->publish || (destination->publish(run, &values, error) && make_plan(run, &values, error));
}

/* The two back ends round differently, so one volume comes from one of them. */
static bool use_planned_backend(Run *run, Error *error) {
    const BackendKind planned = run->plan->values.backend, asked = run->settings.run.backend;
    const char *name = planned == BACKEND_CPU ? "cpu" : "cuda", *path = run->settings.output.path;
    if (asked != BACKEND_AUTO && asked != planned)
        return FAIL(error, STATUS_USAGE,
                    "%s was begun on the %s back end; set run.backend = %s to go on, or use --restart", path, name,
                    name);
    if (run->has_devices && devices_kind(&run->resources->devices) == planned) return true;
    if (asked == BACKEND_AUTO && planned == BACKEND_CPU)
        resources_request_devices(run->resources, BACKEND_CPU, &run->settings.run, &run->command->shard);
    if (!wait_for_devices(run, error)) return false;
    if (devices_kind(&run->resources->devices) == planned) return true;
    return FAIL(error, STATUS_FAILED,
                "%s was begun on a GPU, and none can be used here; go on with it on a GPU node, or use --restart",
                path);
}

static bool compute(Driver *driver, Error *error) {
    Run *run = &driver->run;
    Work work;
    if (!driver->destination->begin(run, driver->slices, &work, error)) return false;
    if (work.range_count == 0) return true;
    if (!hold_rows(driver, work.ranges, work.range_count, false, error) || !use_planned_backend(run, error))
        return false;
    if (run->command->dry_run) return pipeline_describe(&work, run->resources, stdout, error);
    if (work.show_progress) summarise_start(run->plan, work_slices(&work));
    return pipeline_run(&work, run->resources, run->events, error);
}

static bool reconstruct(Driver *driver, Error *error) {
    Run *run = &driver->run;
    const AutoValues given = auto_values_given(&run->settings);
    if (!open_input(driver, error) || !make_plan(run, &given, error) ||
        !driver->destination->open(run, &driver->slices, error))
        return false;
    timings_add(run->resources->timings, "open", clock_seconds() - run->started);
    return complete_plan(driver, error) && compute(driver, error) &&
           (run->command->dry_run || driver->destination->finish(run, error));
}

static void drop_input(Run *run) {
    plan_destroy(run->plan);
    input_destroy(run->input);
    run->plan = NULL;
    run->input = NULL;
}

/* The settings of every value are checked before the first is run. */
static bool run_trials(Driver *driver, int number, Error *error) {
    Run *run = &driver->run;
    const Command *command = run->command;
    for (int trial = 0; trial < command->trial_count; trial++)
        if (!command_settings(command, number, trial, &run->settings, error)) return false;
    if (command->action != ACTION_SWEEP) params_warn_of_idle_keys(&run->settings);
    resources_request_devices(run->resources, run->settings.run.backend, &run->settings.run, &command->shard);
    bool ok = resources_configure(run->resources, &run->settings.run, &command->shard, error);
    for (int trial = 0; ok && trial < command->trial_count; trial++) {
        drop_input(run);
        run->name = command_trial_name(command, trial);
        ok = command_settings(command, number, trial, &run->settings, error) && reconstruct(driver, error);
    }
    return ok;
}

bool drive_run(const Command *command, int number, Resources *resources, double range[2], Error *error) {
    Driver *driver = allocate(1, sizeof *driver, error);
    if (!driver) return false;
    Run *run = &driver->run;
    *run = (Run){.command = command,
                 .resources = resources,
                 .started = clock_seconds(),
                 .is_last = number + 1 == command->run_count};
    driver->destination = command->action == ACTION_SWEEP ? &TO_SWEEP : &TO_VOLUME;
    resources->timings = timings_create(error);
    const bool ok = resources->timings && run_trials(driver, number, error);
    const bool automatic = ok && command->action == ACTION_RUN && isnan(run->settings.output.range[0]);
    for (int i = 0; i < 2; i++) range[i] = automatic ? run->plan->values.range[i] : NAN;
    driver->destination->close(run);
    row_cache_drop(&resources->cache);
    drop_input(run);
    scan_close(driver->scan);
    timings_destroy(resources->timings);
    resources->timings = NULL;
    free(driver);
    return ok;
}
