/* One run, from its settings to its output folder. */
#ifndef RECON_RUN_RUN_H
#define RECON_RUN_RUN_H

#include "run/workshop.h"

/* `range` receives the integer range if it was automatic, else NAN. */
bool run_reconstruction(Workshop *workshop, const Command *command, const Settings *settings, double range[2],
                        Error *error) MUST_CHECK;

/* --sweep on one of the command's runs. */
bool run_sweep(Workshop *workshop, const Command *command, int run, Error *error) MUST_CHECK;

#endif
