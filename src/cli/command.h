/* The command line, checked and expanded into runs. */
#pragma once

#include "base/log.h"
#include "cli/arguments.h"
#include "cli/shard.h"
#include "cli/sweep.h"

typedef enum { ACTION_RUN, ACTION_SWEEP, ACTION_INSPECT, ACTION_HELP, ACTION_VERSION } Action;

typedef struct CommandRuns CommandRuns;

typedef struct {
    Action action;
    LogLevel level;
    bool dry_run, restart, strict;
    Shard shard;
    int run_count;   /* parameter files times lines of --scans; 1 for --inspect */
    int trial_count; /* values of --sweep; else 1 */
    CommandRuns *runs;
} Command;

/* Every fault is STATUS_USAGE. Call command_free() either way. */
bool command_parse(int argc, char **argv, Command *command, Error *error) MUST_CHECK;
void command_free(Command *command);

const Arguments *command_arguments(const Command *command);

/* What to call a run in messages: its parameter file, or its line of the list. */
const char *command_run_name(const Command *command, int run);

/* A run's settings with one value of the sweep; `trial` is 0 without one. */
bool command_settings(const Command *command, int run, int trial, Settings *settings, Error *error) MUST_CHECK;

/* It has no keys without --sweep. */
const Sweep *command_sweep(const Command *command);

/* The value's file name without the extension, such as "center_295.50"; NULL without a sweep. */
const char *command_trial_name(const Command *command, int trial);
