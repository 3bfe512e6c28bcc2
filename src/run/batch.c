#include "run/batch.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/survey.h"
#include "base/clock.h"
#include "base/findings.h"
#include "base/stop.h"
#include "migration/migrate.h"
#include "params/params.h"
#include "run/batch_table.h"
#include "run/resources.h"
#include "run/series.h"
#include "run/shared_range.h"
#include "scan/inspect.h"

typedef struct {
    Resources resources;
    const Command *command;
    BatchEntry *entries;
    Settings settings;
    double first_range[2];
    SharedRange shared;
} Batch;

/* Faulty parameters are left for their own run to report. */
static bool check_outputs_differ(Batch *batch, Error *error) {
    const Command *command = batch->command;
    for (int run = 0; command->run_count > 1 && run < command->run_count; run++) {
        if (!command_settings(command, run, 0, &batch->settings, error)) continue;
        const char *output = batch->settings.output.path;
        for (int earlier = 0; earlier < run; earlier++)
            if (batch->entries[earlier].output && strcmp(batch->entries[earlier].output, output) == 0)
                return FAIL(error, STATUS_USAGE,
                            "%s and %s would both write to %s; give each its own output.path, with {name} or {parent} "
                            "if they share a template",
                            command_run_name(command, earlier), command_run_name(command, run), output);
        batch->entries[run].output = strdup(output);
        if (!batch->entries[run].output) return FAIL(error, STATUS_FAILED, "not enough memory for the list of runs");
    }
    return true;
}

static void compare_range(Batch *batch, const double range[2]) {
    if (isnan(range[0])) return;
    double *first = batch->first_range;
    if (isnan(first[0])) memcpy(first, range, sizeof batch->first_range);
    if (first[0] != range[0] || first[1] != range[1])
        log_warning("this scan's automatic range (%g to %g) differs from the first scan's (%g to %g), so their grey "
                    "values cannot be compared; set output.range to shared, or to two numbers",
                    range[0], range[1], first[0], first[1]);
}

static bool inspect(Batch *batch, int run, Error *error) {
    const Arguments *arguments = command_arguments(batch->command);
    const ForeignTool tool = foreign_tool_of(arguments->values[FLAG_INSPECT]);
    if (tool) {
        params_defaults(&batch->settings);
        return resources_configure(&batch->resources, &batch->settings.run, &batch->command->shard, error) &&
               migrate(tool, arguments, batch->resources.pool, stdout, error);
    }
    return command_settings(batch->command, run, 0, &batch->settings, error) &&
           resources_configure(&batch->resources, &batch->settings.run, &batch->command->shard, error) &&
           scan_inspect(&batch->settings, batch->resources.pool, survey_scan, stdout, error);
}

static bool reconstruct(Batch *batch, int number, RunResult *result, Error *error) {
    const Command *command = batch->command;
    Run run = {.command = command, .resources = &batch->resources, .is_last = number + 1 == command->run_count};
    const OutputSettings *output = &run.settings.output;
    if (!command_settings(command, number, 0, &run.settings, error) ||
        !resources_prepare(run.resources, &run.settings.run, &command->shard, error))
        return false;
    if (command->action == ACTION_SWEEP) return drive_sweep(&run, number, result, error);
    params_warn_of_idle_keys(&run.settings);
    if (range_is_shared(output) && !isnan(batch->shared.range[0])) run.shared_range = batch->shared.range;
    if (run.settings.input.time_steps ? !series_reconstruct(&run, result, error)
                                      : !drive_one(&run, NULL, &TO_VOLUME, result, error))
        return false;
    if (run.shared_range) return shared_range_settle(&batch->shared, result->values.range, output->path, error);
    if (isnan(output->range[0])) compare_range(batch, result->values.range);
    return true;
}

static bool has_warning_finding(const RunResult *result) {
    for (int i = 0; finding_at(i); i++)
        if (finding_is_warning(finding_at(i)->code)) return true;
    for (FindingCode code = 0; code < FINDING_CODES; code++)
        if (result->found[code] && finding_is_warning(code)) return true;
    return false;
}

static Status attempt(Batch *batch, int run, Error *error) {
    const Command *command = batch->command;
    if (command->action == ACTION_INSPECT) return inspect(batch, run, error) ? STATUS_OK : error->status;
    RunResult result = {0};
    const bool ok = reconstruct(batch, run, &result, error);
    memcpy(batch->entries[run].found, result.found, sizeof result.found);
    if (!ok) return error->status;
    batch->entries[run].has_report = result.has_report;
    const bool judged = command->strict && (result.complete || command->dry_run);
    return judged && has_warning_finding(&result) ? STATUS_DOUBTFUL : STATUS_OK;
}

static bool is_failure(Status status) {
    return status != STATUS_OK && status != STATUS_DOUBTFUL;
}

/* Any failure outranks STATUS_DOUBTFUL. */
static int gravity(Status status) {
    return (int)status + (is_failure(status) ? STATUS_DOUBTFUL : 0);
}

/* Among several runs, the log says which one each warning and error is about. */
static void run_one(Batch *batch, int run) {
    const Command *command = batch->command;
    const char *name = command->run_count > 1 ? command_run_name(command, run) : NULL;
    BatchEntry *entry = &batch->entries[run];
    const double started = clock_seconds();
    Error error;
    log_reset_warnings();
    findings_reset();
    if (name) log_info("%s== %s (%d of %d)", run ? "\n" : "", name, run + 1, command->run_count);
    log_set_subject(name);
    entry->attempted = true;
    entry->status = attempt(batch, run, &error);
    entry->seconds = clock_seconds() - started;
    log_set_subject(NULL);
    batch_table_note_findings(entry);
    if (!is_failure(entry->status)) return;
    if (name && strncmp(error.message, name, strlen(name)) != 0) error_prefix(&error, "%s", name);
    log_error(&error);
}

static Status run_all(Batch *batch) {
    const Command *command = batch->command;
    Status worst = STATUS_OK;
    for (int run = 0; run < command->run_count && !stop_signal(); run++) {
        run_one(batch, run);
        const Status status = batch->entries[run].status;
        if (gravity(status) > gravity(worst)) worst = status;
    }
    if (command->run_count > 1) batch_table_log(command, batch->entries);
    return worst;
}

Status batch_run(const Command *command) {
    Error error;
    Batch *batch = allocate(1, sizeof *batch, &error);
    BatchEntry *entries = allocate(command->run_count, sizeof *entries, &error);
    if (batch) *batch = (Batch){.command = command, .entries = entries, .first_range = {NAN, NAN}};
    const bool ready = batch && entries && check_outputs_differ(batch, &error) &&
                       shared_range_find(command, &batch->resources, &batch->shared, &error);
    if (!ready) log_error(&error);
    const Status status = ready ? run_all(batch) : error.status;
    if (batch) resources_release(&batch->resources);
    for (int run = 0; entries && run < command->run_count; run++) free(entries[run].output);
    free(entries);
    free(batch);
    return status;
}
