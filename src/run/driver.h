/* Takes one of a command's runs from its settings to its slices; in a sweep, once for each value. */
#pragma once

#include "cli/command.h"
#include "pipeline/work.h"

/* `range` receives the integer range if it was automatic, else NAN. */
bool drive_run(const Command *command, int number, Resources *resources, double range[2], Error *error) MUST_CHECK;
