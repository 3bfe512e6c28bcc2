/* The words of the command line, sorted by one table that also gives the help. */
#pragma once

#include <stdio.h>

#include "cli/sweep.h"

typedef enum {
    FLAG_SET,
    FLAG_DRY_RUN,
    FLAG_INSPECT,
    FLAG_SWEEP,
    FLAG_SCANS,
    FLAG_SHARD,
    FLAG_RESTART,
    FLAG_STRICT,
    FLAG_QUIET,
    FLAG_VERBOSE,
    FLAG_HELP,
    FLAG_VERSION,
    FLAG_COUNT
} Flag;

/* The texts are those of argv. */
typedef struct {
    const char *values[FLAG_COUNT]; /* NULL if not given; "" for a flag that takes no value */
    const char **files, **assignments, *sweeps[MAX_SWEPT_KEYS];
    int file_count, assignment_count, sweep_count;
} Arguments;

/* Also refuses flags that do not go together. */
bool arguments_parse(int argc, char **argv, Arguments *arguments, Heap *heap, Error *error) MUST_CHECK;
void arguments_print_help(FILE *stream);
