/* The command line, checked and expanded into runs. */
#ifndef RECON_CLI_COMMAND_H
#define RECON_CLI_COMMAND_H

#include <stdio.h>

#include "base/log.h"
#include "params/settings.h"

typedef enum { ACTION_RUN, ACTION_SWEEP, ACTION_INSPECT, ACTION_HELP, ACTION_VERSION } Action;

typedef struct {
    bool given;
    int index, count;             /* 0 of 1 without --shard */
    int local_index, local_count; /* among the ranks that a launcher started on this node; else 0 of 1 */
} Shard;

typedef struct CommandRuns CommandRuns;

typedef struct {
    Action action;
    LogLevel level;
    bool dry_run, restart;
    Shard shard;
    int run_count;   /* parameter files times lines of --scans; 1 for --inspect */
    int trial_count; /* values of --sweep */
    CommandRuns *runs;
} Command;

/* Every fault is STATUS_USAGE. Call command_free() either way. */
bool command_parse(int argc, char **argv, Command *command, Error *error) MUST_CHECK;
void command_free(Command *command);
void command_print_help(FILE *stream);

/* What to call a run in messages: its parameter file, or its line of the list. */
const char *command_run_name(const Command *command, int run);

/* In a sweep these hold its first value, since the swept key may be one that the others need. */
bool command_run_settings(const Command *command, int run, Settings *settings, Error *error) MUST_CHECK;

/* The same with one value of the sweep. `name` becomes its file name without the extension: "center_295.50". */
bool command_trial_settings(const Command *command, int run, int trial, Settings *settings, char name[256],
                            Error *error) MUST_CHECK;

#endif
