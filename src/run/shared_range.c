#include "run/shared_range.h"

#include <string.h>

#include "base/stop.h"
#include "run/resources.h"
#include "run/series.h"

static bool asks_for_it(const Command *command, int number, Settings *settings) {
    Error ignored;
    return command_settings(command, number, 0, settings, &ignored) && range_is_shared(&settings->output);
}

static bool count_sharers(const Command *command, int *count, Error *error) {
    Settings settings;
    Units units = UNITS_PER_PIXEL;
    for (int number = *count = 0; number < command->run_count; number++) {
        if (!asks_for_it(command, number, &settings)) continue;
        if ((*count)++ > 0 && settings.output.units != units)
            return FAIL(error, STATUS_USAGE,
                        "%s has other output.units than the scans before it, so they cannot have output.range = shared",
                        command_run_name(command, number));
        units = settings.output.units;
    }
    return true;
}

static bool find_values(Run *run, RunResult *result) {
    Error ignored;
    run->settings.input.checks = false;
    const bool ok = log_begin_part(NULL, &ignored) &&
                    resources_prepare(run->resources, &run->settings.run, &run->command->shard, &ignored) &&
                    (run->settings.input.time_steps ? series_find_values(run, result, &ignored)
                                                    : drive_one(run, NULL, &TO_VALUES, result, &ignored));
    log_end_part();
    findings_reset();
    return ok;
}

bool shared_range_find(const Command *command, Resources *resources, SharedRange *shared, Error *error) {
    *shared = (SharedRange){.range = {NAN, NAN}};
    int count = 0;
    if (command->action == ACTION_RUN && !count_sharers(command, &count, error)) return false;
    if (count < 2 || command->dry_run) return true;
    log_info("finding the integer range that %d scans share", count);
    for (int number = 0; number < command->run_count && !shared->published && !stop_signal(); number++) {
        Run run = {.command = command, .resources = resources};
        RunResult result;
        if (!asks_for_it(command, number, &run.settings) || !find_values(&run, &result)) continue;
        if (result.resumed) {
            log_info("%s has it already", run.settings.output.path);
            *shared = (SharedRange){.range = {NAN, NAN}, .published = true};
        }
        range_include(shared->range, result.values.range);
    }
    if (!isnan(shared->range[0])) log_info("shared integer range %g to %g\n", shared->range[0], shared->range[1]);
    return true;
}

bool shared_range_settle(SharedRange *shared, const double range[2], const char *folder, Error *error) {
    if (!shared->published) memcpy(shared->range, range, sizeof shared->range);
    shared->published = true;
    return (shared->range[0] == range[0] && shared->range[1] == range[1]) ||
           FAIL(error, STATUS_USAGE,
                "%s was begun with the range %g to %g, but the scans before it share %g to %g; remove that folder, or "
                "use --restart",
                folder, range[0], range[1], shared->range[0], shared->range[1]);
}
