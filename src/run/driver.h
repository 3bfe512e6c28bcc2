/* Takes one of a command's runs from its settings to its slices; in a sweep, once for each value. */
#pragma once

#include "cli/command.h"
#include "pipeline/work.h"

typedef struct {
    double range[2];           /* the integer range if it was automatic, else NAN */
    bool complete, has_report; /* of the output folder; false after a dry run or a sweep */
} RunResult;

bool drive_run(const Command *command, int number, Resources *resources, RunResult *result, Error *error) MUST_CHECK;
