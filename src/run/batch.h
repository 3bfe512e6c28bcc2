/* All the runs of a command. A failure is reported at once, and does not stop the rest. */
#pragma once

#include "cli/command.h"

/* The highest status of any run that failed; without a failure, STATUS_DOUBTFUL if any run had it. */
Status batch_run(const Command *command);
