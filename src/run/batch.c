#include "run/batch.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/findings.h"
#include "base/stop.h"
#include "run/driver.h"
#include "run/resources.h"
#include "scan/inspect.h"

typedef struct {
    char *output; /* NULL when the run's parameters are faulty */
    bool attempted;
    Status status;
    double seconds;
} Entry;

typedef struct {
    Resources resources;
    const Command *command;
    Entry *entries;
    Settings settings;
    double first_range[2];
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
                    "values cannot be compared; set output.range",
                    range[0], range[1], first[0], first[1]);
}

static bool inspect(Batch *batch, int run, Error *error) {
    return command_settings(batch->command, run, 0, &batch->settings, error) &&
           resources_configure(&batch->resources, &batch->settings.run, &batch->command->shard, error) &&
           scan_inspect(&batch->settings, batch->resources.pool, stdout, error);
}

static bool attempt(Batch *batch, int run, Error *error) {
    if (batch->command->action == ACTION_INSPECT) return inspect(batch, run, error);
    RunResult result;
    if (!drive_run(batch->command, run, &batch->resources, &result, error)) return false;
    compare_range(batch, result.range);
    return true;
}

static void log_table(const Batch *batch) {
    static const char *const outcomes[] = {"done", "failed (exit 1)", "bad parameters (exit 2)", "bad input (exit 3)",
                                           "stopped"};
    log_info("\n%-24s %9s  %s", "result", "seconds", "run");
    for (int run = 0; run < batch->command->run_count; run++) {
        const Entry *entry = &batch->entries[run];
        log_info("%-24s %9.2f  %s%s%s", entry->attempted ? outcomes[entry->status] : "not started", entry->seconds,
                 command_run_name(batch->command, run), entry->output ? " -> " : "",
                 entry->output ? entry->output : "");
    }
}

static Status run_all(Batch *batch) {
    const Command *command = batch->command;
    const bool several = command->run_count > 1;
    Status worst = STATUS_OK;
    for (int run = 0; run < command->run_count && !stop_signal(); run++) {
        Entry *entry = &batch->entries[run];
        const double started = clock_seconds();
        Error error;
        log_reset_warnings();
        findings_reset();
        if (several)
            log_info("%s== %s (%d of %d)", run ? "\n" : "", command_run_name(command, run), run + 1,
                     command->run_count);
        entry->attempted = true;
        entry->status = attempt(batch, run, &error) ? STATUS_OK : error.status;
        entry->seconds = clock_seconds() - started;
        if (entry->status == STATUS_OK) continue;
        const char *name = command_run_name(command, run);
        if (several && strncmp(error.message, name, strlen(name)) != 0) error_prefix(&error, "%s", name);
        log_error(&error);
        if (entry->status > worst) worst = entry->status;
    }
    if (several) log_table(batch);
    return worst;
}

Status batch_run(const Command *command) {
    Error error;
    Batch *batch = allocate(1, sizeof *batch, &error);
    Entry *entries = allocate(command->run_count, sizeof *entries, &error);
    if (batch) *batch = (Batch){.command = command, .entries = entries, .first_range = {NAN, NAN}};
    const bool ready = batch && entries && check_outputs_differ(batch, &error);
    if (!ready) log_error(&error);
    const Status status = ready ? run_all(batch) : error.status;
    if (batch) resources_release(&batch->resources);
    for (int run = 0; entries && run < command->run_count; run++) free(entries[run].output);
    free(entries);
    free(batch);
    return status;
}
