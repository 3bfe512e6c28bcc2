/* getopt_long would accept abbreviations, and a script that used one would break when a later flag began alike. */
#include "cli/arguments.h"

#include <string.h>

#include "base/text.h"
#include "params/params.h"
#include "params/suggest.h"

static const struct {
    const char *name, *value, *meaning;
} FLAGS[FLAG_COUNT] = {
    [FLAG_SET] = {"--set", "SECTION.KEY=VALUE", "Override one key; repeatable. An empty value restores the default"},
    [FLAG_DRY_RUN] = {"--dry-run", "", "Check everything and print the plan; write nothing"},
    [FLAG_INSPECT] = {"--inspect", "SCAN", "Print a parameter file for the scan, or for a PyHST or nabu file"},
    [FLAG_SWEEP] = {"--sweep", "SECTION.KEY=VALUES",
                    "Try a list (a,b) or range (290:300:0.5) on one row; up to two keys"},
    [FLAG_SCANS] = {"--scans", "LIST", "Run once per line of LIST: a path, then any SECTION.KEY=VALUE"},
    [FLAG_SHARD] = {"--shard", "I/N|auto|array", "Do part I of N, from 0; or ask srun or MPI; or a Slurm array"},
    [FLAG_RESTART] = {"--restart", "", "Discard this run's earlier progress instead of resuming"},
    [FLAG_STRICT] = {"--strict", "", "Exit with status 4 if a finding says that the volume may be wrong"},
    [FLAG_QUIET] = {"--quiet", "", "Print only warnings and errors"},
    [FLAG_VERBOSE] = {"--verbose", "", "Also print the time of each stage"},
    [FLAG_HELP] = {"--help", "", "Print this text"},
    [FLAG_VERSION] = {"--version", "", "Print the version"},
};

static const struct {
    Flag first, second;
    const char *reason;
} CONFLICTS[] = {
    {FLAG_RESTART, FLAG_SHARD, "each shard would discard the others' work; remove the output folder first instead"},
    {FLAG_SWEEP, FLAG_SHARD, "a sweep is one slice; leave out --shard"},
    {FLAG_SWEEP, FLAG_RESTART, "a sweep always starts afresh; leave out --restart"},
    {FLAG_SWEEP, FLAG_STRICT, "a sweep makes no volume to judge; leave out --strict"},
    {FLAG_QUIET, FLAG_VERBOSE, "keep one of them"},
    {FLAG_INSPECT, FLAG_SWEEP, "save the parameter file that --inspect prints, then sweep with it"},
    {FLAG_INSPECT, FLAG_SCANS, "inspect one scan, then use its parameter file for the list"},
    {FLAG_INSPECT, FLAG_SHARD, "--inspect reconstructs nothing; leave out --shard"},
    {FLAG_INSPECT, FLAG_RESTART, "--inspect reconstructs nothing; leave out --restart"},
    {FLAG_INSPECT, FLAG_STRICT, "--inspect makes no volume to judge; leave out --strict"},
};

void arguments_print_help(FILE *stream) {
    fputs("Usage: recon [options] params.ini [more.ini ...]\n"
          "       recon --inspect SCAN\n\n"
          "Reconstructs tomography scans. Each parameter file is a run of its own. To begin:\n"
          "  recon --inspect scan.h5 > scan.ini && recon scan.ini\n\nOptions:\n",
          stream);
    for (int flag = 0; flag < FLAG_COUNT; flag++)
        fprintf(stream, "  %s %-*s %s\n", FLAGS[flag].name, 26 - (int)strlen(FLAGS[flag].name), FLAGS[flag].value,
                FLAGS[flag].meaning);
    fputs("\nExit status: 0 done, 1 the run failed, 2 bad usage or parameters, 3 bad input,\n"
          "4 done, but with a warning among the findings (only under --strict).\n"
          "The manual: man recon, man recon.ini\n\n",
          stream);
    params_print_help(stream);
}

static bool find_flag(const char *word, Flag *flag, Error *error) {
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    if (strcmp(word, "-h") == 0) snprintf(name, sizeof name, "--help");
    Suggestion nearest = {0};
    for (*flag = 0; *flag < FLAG_COUNT; ++*flag) {
        if (text_same_word(name, FLAGS[*flag].name)) return true;
        suggestion_offer(&nearest, name + strspn(name, "-"), FLAGS[*flag].name + 2, FLAGS[*flag].name);
    }
    if (nearest.distance <= 2)
        return FAIL(error, STATUS_USAGE, "unknown option %s; did you mean %s?", text_excerpt(name).text, nearest.best);
    return FAIL(error, STATUS_USAGE,
                "unknown option %s; keys are given as --set SECTION.KEY=VALUE, and --help lists them",
                text_excerpt(name).text);
}

/* Takes the flag at argv[*index], and its value from after `=` or from the next word. */
static bool take_flag(int argc, char **argv, int *index, Arguments *arguments, Error *error) {
    Flag flag = FLAG_HELP;
    if (!find_flag(argv[*index], &flag, error)) return false;
    const char *name = FLAGS[flag].name, *equals = strchr(argv[*index], '='), *value = equals ? equals + 1 : "";
    if (!*FLAGS[flag].value) {
        arguments->values[flag] = "";
        return !equals || FAIL(error, STATUS_USAGE, "%s takes no value; give it alone", name);
    }
    if (!equals && *index + 1 < argc && strncmp(argv[*index + 1], "--", 2) != 0) value = argv[++*index];
    if (!*value) return FAIL(error, STATUS_USAGE, "%s needs a value: %s %s", name, name, FLAGS[flag].value);
    if (flag == FLAG_SET) {
        arguments->assignments[arguments->assignment_count++] = value;
    } else if (flag == FLAG_SWEEP) {
        if (arguments->sweep_count == MAX_SWEPT_KEYS)
            return FAIL(error, STATUS_USAGE, "a sweep has at most two keys; give the others with --set");
        arguments->sweeps[arguments->sweep_count++] = value;
    } else if (arguments->values[flag]) {
        return FAIL(error, STATUS_USAGE, "%s is given twice; keep one of them", name);
    }
    arguments->values[flag] = value;
    return true;
}

static bool check_combination(const Arguments *arguments, Error *error) {
    const char *const *given = arguments->values;
    for (int i = 0; i < COUNT_OF(CONFLICTS); i++)
        if (given[CONFLICTS[i].first] && given[CONFLICTS[i].second])
            return FAIL(error, STATUS_USAGE, "%s does not go with %s: %s", FLAGS[CONFLICTS[i].first].name,
                        FLAGS[CONFLICTS[i].second].name, CONFLICTS[i].reason);
    if (given[FLAG_INSPECT] && arguments->file_count)
        return FAIL(error, STATUS_USAGE,
                    "--inspect takes one scan, but %s follows; put a pattern in quotes, and give keys with --set",
                    arguments->files[0]);
    if (!arguments->file_count && !given[FLAG_SET] && !given[FLAG_INSPECT] && !given[FLAG_SCANS])
        return FAIL(error, STATUS_USAGE,
                    "no parameter file is given; 'recon --inspect SCAN > params.ini' writes one, and 'recon --help' "
                    "shows the usage");
    return true;
}

bool arguments_parse(int argc, char **argv, Arguments *arguments, Heap *heap, Error *error) {
    *arguments = (Arguments){.files = heap_allocate(heap, argc, sizeof(char *), error),
                             .assignments = heap_allocate(heap, argc, sizeof(char *), error)};
    if (!arguments->files || !arguments->assignments) return false;
    bool only_files = false;
    for (int i = 1; i < argc; i++) {
        if (!only_files && strcmp(argv[i], "--") == 0) {
            only_files = true;
        } else if (only_files || argv[i][0] != '-') {
            arguments->files[arguments->file_count++] = argv[i];
        } else if (!take_flag(argc, argv, &i, arguments, error)) {
            return false;
        }
    }
    return arguments->values[FLAG_HELP] || arguments->values[FLAG_VERSION] || check_combination(arguments, error);
}
