#include "cli/command.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"
#include "cli/foreign_tool.h"
#include "cli/scan_list.h"
#include "params/params.h"
#include "params/values.h"

enum { MAX_RUNS = 1 << 20 };

/* Read once, since it may be a pipe, or be edited during a long batch. A fault fails only the runs that use it. */
typedef struct {
    IniFile *contents;
    Error *fault;
} ParameterFile;

struct CommandRuns {
    Arguments arguments;
    ParameterFile *files; /* one that is empty stands for no file */
    int file_count;
    ScanList list;
    Sweep sweep;
    char *inspected; /* "input.path=..." */
    char **names;
    Heap heap; /* of all these */
};

/* A bad --set would fail every run alike, so it is refused before the first. */
static bool check_assignment(const Arguments *arguments, const char *assignment, Error *error) {
    Settings scratch;
    params_defaults(&scratch);
    const char *value = NULL;
    const Option *option = option_of_assignment(assignment, &value, error);
    if (!option) return false;
    if (strcmp(option->name, "input.path") == 0 && arguments->values[FLAG_SCANS])
        return FAIL(error, STATUS_USAGE, "input.path comes from the lines of --scans; leave it out here");
    if (value_parse(option, value, NULL, &scratch, error)) return true;
    error_prefix(error, "%s", option->name);
    return false;
}

/* Says what was probably meant, when the "parameter file" is a scan or an assignment. */
static void add_advice(const char *path, Error *fault) {
    static const char *const scan_extensions[] = {".h5",  ".hdf",  ".hdf5", ".nx",  ".nxs",
                                                  ".tif", ".tiff", ".edf",  ".fits"};
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    const char *extension = strrchr(path, '.');
    bool scan = exists && S_ISDIR(status.st_mode);
    for (int i = 0; extension && i < COUNT_OF(scan_extensions); i++)
        scan = scan || strcasecmp(extension, scan_extensions[i]) == 0;
    if (scan)
        error_set(fault, STATUS_USAGE,
                  "%s: is not a parameter file; if it is a scan, give it as --set input.path=..., or write a "
                  "parameter file for it with --inspect",
                  path);
    if (!exists && strchr(path, '='))
        error_set(fault, STATUS_USAGE, "%s: there is no such parameter file; to give a key, put --set before it", path);
}

static bool read_files(CommandRuns *runs, Error *error) {
    const Arguments *arguments = &runs->arguments;
    runs->files = heap_allocate(&runs->heap, arguments->file_count + 1, sizeof *runs->files, error);
    if (!runs->files) return false;
    runs->file_count = max_int(arguments->file_count, 1);
    for (int i = 0; i < arguments->file_count; i++) {
        Error fault;
        if (check_not_foreign(arguments->files[i], &fault))
            runs->files[i].contents = ini_read(arguments->files[i], &runs->heap, &fault);
        if (runs->files[i].contents) continue;
        runs->files[i].fault = heap_allocate(&runs->heap, 1, sizeof fault, error);
        if (!runs->files[i].fault) return false;
        add_advice(arguments->files[i], &fault);
        *runs->files[i].fault = fault;
    }
    return true;
}

static int file_of_run(const CommandRuns *runs, int run) {
    return run / max_int(runs->list.count, 1);
}

static const ScanLine *line_of_run(const CommandRuns *runs, int run) {
    return runs->list.count ? &runs->list.lines[run % runs->list.count] : NULL;
}

static char *name_run(const CommandRuns *runs, int run, Error *error) {
    const Arguments *arguments = &runs->arguments;
    const ScanLine *line = line_of_run(runs, run);
    const char *file = arguments->file_count ? arguments->files[file_of_run(runs, run)] : "the command line";
    if (!line) return text_printf(error, "%s", runs->inspected ? arguments->values[FLAG_INSPECT] : file);
    const bool several = arguments->file_count > 1;
    return text_printf(error, "%s (%s)%s%s", line->origin, strchr(line->assignments[0], '=') + 1,
                       several ? " with " : "", several ? file : "");
}

static bool expand_runs(Command *command, Error *error) {
    CommandRuns *runs = command->runs;
    const Arguments *arguments = &runs->arguments;
    const char *const *given = arguments->values;
    for (int i = 0; i < arguments->assignment_count; i++) {
        if (check_assignment(arguments, arguments->assignments[i], error)) continue;
        error_prefix(error, "--set");
        return false;
    }
    if (given[FLAG_INSPECT]) runs->inspected = HEAP_PRINTF(&runs->heap, error, "input.path=%s", given[FLAG_INSPECT]);
    if ((given[FLAG_INSPECT] && !runs->inspected) ||
        (given[FLAG_SHARD] && !shard_parse(given[FLAG_SHARD], &command->shard, error)) ||
        (given[FLAG_SWEEP] &&
         !sweep_parse(arguments->sweeps, arguments->sweep_count, &runs->sweep, &runs->heap, error)) ||
        (given[FLAG_SCANS] && !scan_list_read(given[FLAG_SCANS], &runs->list, &runs->heap, error)) ||
        !read_files(runs, error))
        return false;

    const int64_t count = (int64_t)runs->file_count * max_int(runs->list.count, 1);
    if (count > MAX_RUNS) return FAIL(error, STATUS_USAGE, "more than %d runs in one call; split the list", MAX_RUNS);
    runs->names = heap_allocate(&runs->heap, count, sizeof *runs->names, error);
    if (!runs->names) return false;
    command->trial_count = max_int(runs->sweep.count, 1);
    for (; command->run_count < count; command->run_count++) {
        runs->names[command->run_count] = heap_keep(&runs->heap, name_run(runs, command->run_count, error), error);
        if (!runs->names[command->run_count]) return false;
    }
    return true;
}

bool command_parse(int argc, char **argv, Command *command, Error *error) {
    *command = (Command){.level = LOG_NORMAL, .shard = {.count = 1, .local_count = 1}};
    command->runs = allocate(1, sizeof *command->runs, error);
    if (!command->runs || !arguments_parse(argc, argv, &command->runs->arguments, &command->runs->heap, error))
        return false;
    const char *const *given = command->runs->arguments.values;
    command->action = given[FLAG_HELP]      ? ACTION_HELP
                      : given[FLAG_VERSION] ? ACTION_VERSION
                      : given[FLAG_INSPECT] ? ACTION_INSPECT
                      : given[FLAG_SWEEP]   ? ACTION_SWEEP
                                            : ACTION_RUN;
    command->level = given[FLAG_QUIET] ? LOG_QUIET : given[FLAG_VERBOSE] ? LOG_VERBOSE : LOG_NORMAL;
    command->dry_run = given[FLAG_DRY_RUN] != NULL;
    command->restart = given[FLAG_RESTART] != NULL;
    command->strict = given[FLAG_STRICT] != NULL;
    return given[FLAG_HELP] || given[FLAG_VERSION] || expand_runs(command, error);
}

void command_free(Command *command) {
    if (command->runs) heap_free(&command->runs->heap);
    free(command->runs);
    command->runs = NULL;
}

const Arguments *command_arguments(const Command *command) {
    return &command->runs->arguments;
}

const char *command_run_name(const Command *command, int run) {
    return command->runs->names[run];
}

/* In pixels at the axis, the source is as far from the axis as it is from the detector in the detector's pixels. */
static bool only_scales_pixel(const Settings *settings) {
    return !isnan(settings->geometry.detector_distance_mm) && isnan(settings->geometry.pixel_size_um);
}

/* The more particular wins: the file, then --set, then the scan's line, then the sweep's value. */
bool command_settings(const Command *command, int run, int trial, Settings *settings, Error *error) {
    const CommandRuns *runs = command->runs;
    const ParameterFile *file = &runs->files[file_of_run(runs, run)];
    if (file->fault) return FAIL(error, file->fault->status, "%s", file->fault->message);
    const Arguments *arguments = &runs->arguments;
    Override *overrides =
        allocate(arguments->assignment_count + OPTION_COUNT + 1 + MAX_SWEPT_KEYS, sizeof *overrides, error);
    if (!overrides) return false;
    int count = 0;
    for (int i = 0; i < arguments->assignment_count; i++)
        overrides[count++] = (Override){arguments->assignments[i], "--set", NULL};
    if (runs->inspected) overrides[count++] = (Override){runs->inspected, "--inspect", NULL};
    const ScanLine *line = line_of_run(runs, run);
    for (int i = 0; line && i < line->count; i++)
        overrides[count++] = (Override){line->assignments[i], line->origin, runs->list.folder};
    for (int key = 0; key < runs->sweep.key_count; key++)
        overrides[count++] = (Override){sweep_assignment(&runs->sweep, trial, key), "--sweep", NULL};
    const bool resolved = params_resolve(file->contents, overrides, count, settings, error);
    free(overrides);
    for (int key = 0; resolved && key < runs->sweep.key_count; key++) {
        const Option *swept = runs->sweep.keys[key].option;
        if (swept->condition && !swept->condition->holds(settings))
            return FAIL(error, STATUS_USAGE, "--sweep: %s has no effect without %s; set that too", swept->name,
                        swept->condition->text);
        if (option_field(swept, settings) == &settings->geometry.source_distance_mm && only_scales_pixel(settings))
            return FAIL(error, STATUS_USAGE,
                        "--sweep: with geometry.detector_distance_mm and the detector's pitch, %s only scales the "
                        "pixel size and leaves the slice as sharp; sweep geometry.detector_distance_mm",
                        swept->name);
    }
    return resolved;
}

const Sweep *command_sweep(const Command *command) {
    return &command->runs->sweep;
}

const char *command_trial_name(const Command *command, int trial) {
    return command->runs->sweep.count ? command->runs->sweep.trials[trial].name : NULL;
}
