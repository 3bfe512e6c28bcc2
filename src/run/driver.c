#include "run/driver.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/alignment.h"
#include "analysis/examination.h"
#include "analysis/left_out.h"
#include "analysis/row_sample.h"
#include "analysis/slice_sample.h"
#include "base/clock.h"
#include "base/log.h"
#include "input/time_steps.h"
#include "params/params.h"
#include "params/scope.h"
#include "pipeline/held_rows.h"
#include "pipeline/pipeline.h"
#include "run/concurrent.h"
#include "run/resources.h"
#include "run/summary.h"
#include "scan/open.h"
#include "scan/result.h"
#include "scan/stated_geometry.h"

/* The scan, its cached rows, the examination and the shifts are kept from one value of a sweep to the next, each with
 * what it was made from. */
typedef struct {
    Run run;
    const Destination *destination;
    Span slices; /* this process's */
    const Scan *scan;
    Scan *own_scan; /* the same, unless it belongs to a time series */
    Settings scan_settings;
    Examination *examination;
    uint64_t examination_digest;
    bool sweeps_tilt; /* then one examination, with the tilt that it finds, serves all values */
    bool sweeps_beam; /* then a cone or laminography is examined once, in the beam of the middle values */
    Settings middle_settings;
    ChosenBeam middle_beam;
    /* Each follows from the one before, if input.exclude = auto or geometry.align asks for it. run.input is the last.
     */
    Input *given_input, *narrowed_input, *aligned_input;
    Settings listed;        /* the narrowed input's: with the odd views in place of `auto` */
    uint64_t shifts_digest; /* of what run.shifts were measured on */
    double shifts_tilt_deg;
} Driver;

/* Only a sweep comes here with input.time_steps. */
static bool open_input(Driver *driver, Error *error) {
    Run *run = &driver->run;
    params_drop_skipped_keys(&run->settings);
    const bool opens = !driver->scan || !params_same_section(&run->settings, &driver->scan_settings, "input");
    if (opens) {
        scan_close(driver->own_scan);
        driver->scan_settings = run->settings;
        driver->scan = driver->own_scan = scan_open(&run->settings.input, run->resources->pool, error);
    }
    if (driver->scan && run->settings.input.time_steps &&
        !time_step_select_middle(driver->scan, opens, &run->settings.input, error))
        return false;
    if (driver->scan) scan_adopt_origin(driver->scan, &run->settings);
    if (driver->scan) scan_report_ignored_geometry(driver->scan, &run->settings);
    run->input = driver->given_input =
        driver->scan ? input_create(&run->settings, driver->scan, run->resources->pool, error) : NULL;
    if (!run->input || !driver->sweeps_beam) return run->input != NULL;
    scan_adopt_origin(driver->scan, &driver->middle_settings);
    return beam_choose(&driver->middle_settings, driver->scan, &driver->middle_beam, error);
}

static Input as_examined(const Driver *driver, const Input *input) {
    Input examined = *input;
    examined.beam_on_trial = driver->sweeps_beam && beam_crosses_rows(&driver->middle_beam.shape);
    if (examined.beam_on_trial) examined.beam = driver->middle_beam.shape;
    return examined;
}

static bool make_plan(Run *run, const AutoValues *values, Error *error) {
    Plan *earlier = run->plan;
    run->plan = plan_create(run->input, values, NULL, error);
    plan_destroy(earlier);
    return run->plan != NULL;
}

bool decodes_much(const Scan *scan, int rows) {
    const FrameSet *views = &scan->frames[FRAMES_VIEWS];
    const int group = views->rows_decoded_together;
    const bool compressed = group > 1 || views->frames_decoded_together > 1;
    return 2 * group > max_int(scan->rows, 2) || (compressed && 8 * (int64_t)rows * group > scan->rows);
}

/* The buffers of an earlier pass would count towards the memory cap. */
static void free_device_buffers(Run *run) {
    if (run->has_devices) devices_free_buffers(&run->resources->devices);
}

/* What reads rows before the slices are made. */
typedef struct {
    bool examination, slice_sample;
} Samples;

/* Frames that are compressed whole cost a full decode for any row, so all rows that the run will need are kept. */
static bool hold_rows(Driver *driver, const Span *ranges, int range_count, Samples samples, Error *error) {
    Run *run = &driver->run;
    int rows[MOST_SAMPLED_ROWS];
    const Input examined = as_examined(driver, run->input);
    const int count = samples.examination ? row_sample_choose(&examined, rows) : 0;
    const bool rereads = driver->destination->rereads;
    if (run->command->dry_run || !(decodes_much(driver->scan, count) || rereads)) return true;
    const double started = clock_seconds();
    if (samples.examination || run->resources->cache.bytes == 0) free_device_buffers(run);
    bool *sampled = allocate(driver->scan->rows, sizeof *sampled, error);
    if (!sampled) return false;
    for (int i = 0; i < count; i++) sampled[rows[i]] = true;
    const Work work = {.plan = run->plan, .ranges = ranges, .range_count = range_count};
    const int64_t spare_bytes = samples.examination ? row_sample_bytes(run->input) : 0;
    const bool ok = (!samples.slice_sample || rereads || slice_sample_mark_rows(run->plan, sampled, error)) &&
                    hold_needed_rows(&work, sampled, spare_bytes, run->resources, error);
    free(sampled);
    timings_add(run->resources->timings, "read", clock_seconds() - started);
    return ok;
}

static bool wait_for_devices(Run *run, Error *error) {
    const double started = clock_seconds();
    turn_take(run);
    const Devices *devices = &run->resources->devices;
    run->has_devices = devices_wait(&run->resources->devices, error);
    run->device_count = run->has_devices ? devices->count : 0;
    for (int i = 0; i < run->device_count; i++)
        memcpy(run->device_names[i], devices->list[i].device->name, sizeof run->device_names[i]);
    timings_add(run->resources->timings, "start", clock_seconds() - started);
    return run->has_devices;
}

/* The rows that the samples and then this process's slices will need. */
static bool hold_rows_ahead(Driver *driver, Samples samples, Error *error) {
    return hold_rows(driver, &driver->slices, span_length(driver->slices) > 0, samples, error);
}

/* Damage that holding the rows meets is left to whoever needs those rows. */
static bool examine(Driver *driver, bool needed, bool sampling, Error *error) {
    Run *run = &driver->run;
    const Input examined = as_examined(driver, run->input), given = as_examined(driver, driver->given_input);
    const double swept_tilt_deg = examined.beam_on_trial ? driver->middle_settings.geometry.tilt_deg : NAN;
    const double tilt_deg = driver->sweeps_tilt ? swept_tilt_deg : run->plan->values.tilt_deg;
    const uint64_t digest = examination_digest(examined.aligned ? &examined : &given, tilt_deg);
    if (driver->examination && digest == driver->examination_digest) return true;
    examination_destroy(driver->examination);
    driver->examination = NULL;
    run->summary = NULL;
    if (!needed && !(run->settings.input.checks && examination_fits(run->input, run->resources))) return true;
    row_cache_serve(&run->resources->cache, run->input);
    if (!hold_rows_ahead(driver, (Samples){.examination = true, .slice_sample = sampling}, error)) {
        if (needed || error->status != STATUS_INPUT) return false;
        log_info("reading the examination's rows apart from the others, after this failure: %s", error->message);
    }
    const int earlier_findings = finding_count();
    if (run->kept) driver->examination = kept_examination_take(run->kept, &examined, digest);
    if (!driver->examination)
        driver->examination = examination_create(&examined, tilt_deg, run->resources, needed, error);
    if (!driver->examination) return false;
    driver->examination_digest = digest;
    if (run->settings.input.checks) run->summary = &driver->examination->summary;
    return !run->to_keep ||
           kept_examination_note(run->to_keep, driver->examination, &examined, digest, earlier_findings, error);
}

/* Settings never change, so the run goes on with a second input, as if the odd views had been listed. */
static bool leave_out_odd_views(Driver *driver, bool sampling, Error *error) {
    Run *run = &driver->run;
    if (!run->input->settings->input.exclude.automatic) return true;
    driver->listed = run->settings;
    if (!examine(driver, true, sampling, error) ||
        !list_views_left_out(&driver->examination->summary, &driver->listed.input.exclude, error))
        return false;
    run->input = driver->narrowed_input = input_create(&driver->listed, driver->scan, run->resources->pool, error);
    return run->input && row_cache_narrow(&run->resources->cache, driver->given_input, run->input, error) &&
           make_plan(run, &run->plan->values, error);
}

/* A folder knows its run by the shifts of the views in use, so with shifts the odd views must be found first. */
static bool open_destination(Driver *driver, Error *error) {
    Run *run = &driver->run;
    const GeometrySettings *geometry = &run->settings.geometry;
    const bool first = (geometry->shifts[0] || geometry->vertical_shifts[0]) && driver->destination->publish;
    if (first && !leave_out_odd_views(driver, true, error)) return false;
    return driver->destination->open(run, &driver->slices, error);
}

static bool find_tilt(Driver *driver, AutoValues *values, Error *error) {
    Run *run = &driver->run;
    return !isnan(values->tilt_deg) || (examination_tilt(driver->examination, run->input, &values->tilt_deg, error) &&
                                        make_plan(run, values, error));
}

/* Those of a sweep's last value serve again if they were measured on the same views. */
static bool make_room_for_shifts(Driver *driver, Error *error) {
    Run *run = &driver->run;
    const Align align = run->settings.geometry.align;
    const uint64_t digest = examination_digest(driver->given_input, 0) + align;
    if (digest == driver->shifts_digest) return true;
    driver->shifts_digest = digest;
    const int views = align ? driver->scan->frames[FRAMES_VIEWS].count : 0;
    free(run->shifts.pixels[0]);
    double *pixels = allocate(SHIFT_DIRECTIONS * (int64_t)views + 1, sizeof *pixels, error);
    run->shifts = (ViewShifts){.views = views, .pixels = {pixels, pixels ? pixels + views : NULL}};
    return pixels != NULL;
}

static bool measure_shifts(Driver *driver, AutoValues *values, Error *error) {
    Run *run = &driver->run;
    if (!examine(driver, true, true, error) || !find_tilt(driver, values, error) || !wait_for_devices(run, error))
        return false;
    AutoValues start = *values;
    start.center = examination_rough_center(driver->examination, run->input);
    start.tilt_deg = driver->shifts_tilt_deg = driver->examination->tilt_deg;
    row_cache_serve(&run->resources->cache, run->input);
    if (!alignment_measure(run->input, &start, run->resources, &run->shifts, error)) return false;
    free_device_buffers(run);
    return true;
}

/* The run goes on with the shifts as if they had been given. */
static bool apply_shifts(Driver *driver, const AutoValues *values, Error *error) {
    Run *run = &driver->run;
    Input *earlier = driver->aligned_input;
    run->input = driver->aligned_input =
        input_align(driver->narrowed_input ? driver->narrowed_input : driver->given_input, &run->shifts, error);
    const bool ok = run->input && make_plan(run, values, error);
    input_destroy(earlier);
    return ok;
}

/* The tilt is found before the shifts, and the centre after them. */
static bool align_views(Driver *driver, AutoValues *values, Error *error) {
    Run *run = &driver->run;
    if (!run->settings.geometry.align) return true;
    if (!run->shifts.known && !measure_shifts(driver, values, error)) return false;
    if (isnan(values->tilt_deg)) values->tilt_deg = driver->shifts_tilt_deg;
    return apply_shifts(driver, values, error);
}

/* The axis comes first: the other values are measured on slices. Sinograms take along one that was found. */
static bool find_auto_values(Driver *driver, AutoValues *values, Error *error) {
    Run *run = &driver->run;
    if (!find_tilt(driver, values, error)) return false;
    if (isnan(values->center) && (plan_needs_center(run->plan) || (run->summary && driver->examination->has_center)) &&
        !(examination_center(driver->examination, &values->center, error) && make_plan(run, values, error)))
        return false;
    if (driver->destination->ends_with_axis) return true;
    if ((slice_sample_is_needed(run->plan) && !hold_rows_ahead(driver, (Samples){.slice_sample = true}, error)) ||
        !wait_for_devices(run, error) ||
        (!run->command->dry_run &&
         !slice_sample_measure(run->plan, run->resources, driver->destination->rereads, values, error)))
        return false;
    values->backend = devices_kind(&run->resources->devices);
    return true;
}

static bool complete_plan(Driver *driver, Error *error) {
    Run *run = &driver->run;
    const Destination *destination = driver->destination;
    AutoValues values = run->plan->values;
    const bool published = run->resumed = destination->published && destination->published(run, &values);
    const bool sampling = !published && slice_sample_is_needed(run->plan);
    const bool lacks_axis = isnan(values.tilt_deg) || (isnan(values.center) && plan_needs_center(run->plan));
    if (!leave_out_odd_views(driver, sampling, error) || !align_views(driver, &values, error) ||
        !examine(driver, lacks_axis, sampling, error))
        return false;
    if (run->summary && !destination->rereads) examination_check_center(driver->examination, run->input);
    row_cache_serve(&run->resources->cache, run->input);
    if ((!published && !find_auto_values(driver, &values, error)) || !make_plan(run, &values, error)) return false;
    if (!destination->publish) return true;
    return destination->publish(run, &values, error) &&
           (run->shifts.known ? apply_shifts(driver, &values, error) : make_plan(run, &values, error));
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
    if (asked == BACKEND_AUTO && planned == BACKEND_CPU) {
        turn_take(run);
        resources_request_devices(run->resources, BACKEND_CPU, &run->settings.run, &run->command->shard);
    }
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
    if (!hold_rows(driver, work.ranges, work.range_count, (Samples){0}, error) || !use_planned_backend(run, error))
        return false;
    if (run->command->dry_run && run->brief) return pipeline_check_memory(&work, run->resources, error);
    if (run->command->dry_run) return pipeline_describe(&work, run->resources, stdout, error);
    turn_open_pipelines(run, &work);
    if (work.show_progress) summarise_start(run->plan, work_slices(&work));
    return pipeline_run(&work, run->resources, error);
}

static bool reconstruct(Driver *driver, Error *error) {
    Run *run = &driver->run;
    if (!open_input(driver, error) || !make_room_for_shifts(driver, error)) return false;
    AutoValues given = auto_values_given(&run->settings);
    if (run->shared_range) memcpy(given.range, run->shared_range, sizeof given.range);
    if (!make_plan(run, &given, error) || !open_destination(driver, error)) return false;
    timings_add(run->resources->timings, "open", clock_seconds() - run->started);
    const bool computed = complete_plan(driver, error) && compute(driver, error);
    turn_end(run);
    return computed && (run->command->dry_run || driver->destination->finish(run, error));
}

static void drop_input(Driver *driver) {
    Run *run = &driver->run;
    plan_destroy(run->plan);
    input_destroy(driver->aligned_input);
    input_destroy(driver->narrowed_input);
    input_destroy(driver->given_input);
    run->plan = NULL;
    run->input = driver->given_input = driver->narrowed_input = driver->aligned_input = NULL;
}

/* The settings of every value are checked before the first is run. */
static bool run_trials(Driver *driver, int number, Error *error) {
    Run *run = &driver->run;
    const Command *command = run->command;
    for (int trial = 0; trial < command->trial_count; trial++) {
        const double tilt_before = run->settings.geometry.tilt_deg;
        if (!command_settings(command, number, trial, &run->settings, error)) return false;
        driver->sweeps_tilt |= trial > 0 && run->settings.geometry.tilt_deg != tilt_before;
    }
    const int middle = sweep_trial_of_middle_beam(command_sweep(command));
    driver->sweeps_beam = middle >= 0;
    bool ok = middle < 0 || command_settings(command, number, middle, &driver->middle_settings, error);
    for (int trial = 0; ok && trial < command->trial_count; trial++) {
        drop_input(driver);
        run->name = command_trial_name(command, trial);
        ok = command_settings(command, number, trial, &run->settings, error) && reconstruct(driver, error);
    }
    return ok;
}

static Driver *create_driver(const Run *start, const Scan *scan, const Destination *destination, Error *error) {
    Driver *driver = allocate(1, sizeof *driver, error);
    Timings *timings = driver ? timings_create(error) : NULL;
    if (!timings) {
        free(driver);
        return NULL;
    }
    driver->run = *start;
    driver->run.started = clock_seconds();
    driver->run.resources->timings = timings;
    driver->run.input = NULL;
    driver->run.shifts = (ViewShifts){0};
    driver->destination = destination;
    driver->scan = scan;
    driver->scan_settings = start->settings;
    return driver;
}

/* Passes `ok` on. */
static bool destroy_driver(Driver *driver, bool ok, RunResult *result) {
    Run *run = &driver->run;
    turn_end(run);
    *result = (RunResult){.resumed = run->resumed, .complete = run->complete, .has_report = run->has_report};
    if (ok) {
        result->values = run->plan->values;
        result->bytes = plan_slice_bytes(run->plan) * run->plan->geometry.grid.slices;
    }
    driver->destination->close(run);
    row_cache_drop(&run->resources->cache);
    drop_input(driver);
    if (ok && run->to_keep)
        run->to_keep->examination = driver->examination;
    else
        examination_destroy(driver->examination);
    free(run->shifts.pixels[0]);
    scan_close(driver->own_scan);
    timings_destroy(run->resources->timings);
    run->resources->timings = NULL;
    free(driver);
    return ok;
}

bool drive_one(const Run *start, const Scan *scan, const Destination *destination, RunResult *result, Error *error) {
    Driver *driver = create_driver(start, scan, destination, error);
    return driver && destroy_driver(driver, reconstruct(driver, error), result);
}

bool drive_sweep(const Run *start, int number, RunResult *result, Error *error) {
    Driver *driver = create_driver(start, NULL, &TO_SWEEP, error);
    return driver && destroy_driver(driver, run_trials(driver, number, error), result);
}
