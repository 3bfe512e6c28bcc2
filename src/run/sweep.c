/* --sweep: the middle selected slice once for each value, as the whole run would make it. What a value does not
 * change is kept for the next: the open scan, its rows, and an automatic centre. */
#include <stdlib.h>
#include <string.h>

#include "params/params.h"
#include "run/axis.h"
#include "run/report.h"
#include "run/run.h"
#include "run/sample.h"
#include "volume/trials.h"

typedef struct {
    Workshop *workshop;
    bool dry_run;
    Settings settings, previous;
    char name[256];
    Scan *scan;
    double found_center;
    Plan *plan;
    Trials *trials;
} Sweep;

/* Whether any key whose name starts with `prefix` differs from the last trial's. */
static bool has_changed(const Sweep *sweep, const char *prefix) {
    bool changed = false;
    for (int key = 0; !changed && key < params_key_count(); key++) {
        if (strncmp(params_key_name(key), prefix, strlen(prefix)) != 0) continue;
        Error ignored; /* taken as a change, which only costs time */
        char *now = params_key_value(&sweep->settings, key, &ignored),
             *before = params_key_value(&sweep->previous, key, &ignored);
        changed = !now || !before || strcmp(now, before) != 0;
        free(now);
        free(before);
    }
    return changed;
}

static bool reopen_if_changed(Sweep *sweep, Error *error) {
    const bool other_input = !sweep->scan || has_changed(sweep, "input.");
    const bool other_rows = other_input || has_changed(sweep, "correction.flat_method");
    if (other_rows) row_cache_drop(&sweep->workshop->cache);
    if (other_rows || has_changed(sweep, "geometry.shifts") || has_changed(sweep, "geometry.angle_offset_deg") ||
        has_changed(sweep, "correction.min_transmission"))
        sweep->found_center = NAN;
    sweep->previous = sweep->settings;
    if (!other_input) return true;
    if (sweep->scan) scan_close(sweep->scan);
    sweep->scan = scan_open(&sweep->settings.input, sweep->workshop->resources.pool, error);
    return sweep->scan != NULL;
}

static bool add_trial(void *context, int slice, Strips *whole, int64_t clipped, int writer, Error *error) {
    (void)clipped, (void)writer;
    const Sweep *sweep = context;
    VolumeShape shape = volume_shape(sweep->plan);
    shape.slices = 1;
    shape.first_row = sweep->plan->selection.slice_rows[slice];
    return trials_add(sweep->trials, sweep->name, &shape, sweep->settings.output.type, whole->current.voxels, error);
}

static bool run_trial(Sweep *sweep, Error *error) {
    Workshop *workshop = sweep->workshop;
    Plan *plan = sweep->plan;
    const Span middle = {plan->selection.slices / 2, plan->selection.slices / 2 + 1};
    const Work work = {plan, &middle, 1, {.take = add_trial, .context = sweep}, false};
    const bool automatic = isnan(sweep->settings.geometry.center), searching = automatic && isnan(sweep->found_center);
    if (!workshop_hold_rows(workshop, &work, searching, error)) return false;
    if (searching && !axis_find(plan, &workshop->resources, &sweep->found_center, error)) return false;
    if (!plan_set_center(plan, &sweep->settings, automatic ? sweep->found_center : sweep->settings.geometry.center,
                         error) ||
        !crew_wait(&workshop->crew, error))
        return false;
    log_info("%s %s.tif, from row %d", sweep->dry_run ? "would write" : "writing", sweep->name,
             plan->selection.slice_rows[middle.first]);
    if (sweep->dry_run) return true;
    return sample_settle(plan, workshop, true, error) && pipeline_run(&work, &workshop->resources, NULL, error);
}

static bool run_trials(Sweep *sweep, const Command *command, int run, Error *error) {
    for (int trial = 0; trial < command->trial_count; trial++)
        if (!command_trial_settings(command, run, trial, &sweep->settings, sweep->name, error)) return false;
    workshop_ask_for_devices(sweep->workshop, &sweep->settings.run, sweep->settings.run.backend);
    if (!workshop_equip(sweep->workshop, &sweep->settings.run, error)) return false;
    if (!sweep->dry_run) sweep->trials = trials_open(&sweep->settings, command->trial_count, error);
    if (!sweep->dry_run && !sweep->trials) return false;
    for (int trial = 0; trial < command->trial_count; trial++) {
        if (!command_trial_settings(command, run, trial, &sweep->settings, sweep->name, error) ||
            !reopen_if_changed(sweep, error))
            return false;
        sweep->plan = plan_create(&sweep->settings, sweep->scan, sweep->workshop->resources.pool, error);
        const bool ok = sweep->plan && run_trial(sweep, error);
        plan_destroy(sweep->plan);
        if (!ok) return false;
    }
    return sweep->dry_run || trials_finish(sweep->trials, error);
}

bool run_sweep(Workshop *workshop, const Command *command, int run, Error *error) {
    Sweep *sweep = allocate(1, sizeof *sweep, error);
    if (!sweep) return false;
    sweep->workshop = workshop;
    sweep->dry_run = command->dry_run;
    const bool ok = run_trials(sweep, command, run, error);
    row_cache_drop(&workshop->cache);
    if (sweep->trials) trials_close(sweep->trials);
    if (sweep->scan) scan_close(sweep->scan);
    free(sweep);
    return ok;
}
