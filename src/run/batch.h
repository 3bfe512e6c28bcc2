/* All the runs of a command. A failure is reported at once, and does not stop the rest. */
#ifndef RECON_RUN_BATCH_H
#define RECON_RUN_BATCH_H

#include "cli/command.h"

/* The highest status of any run. */
Status batch_run(const Command *command);

#endif
