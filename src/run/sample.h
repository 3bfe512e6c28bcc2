/* The automatic TV weight and integer range, from a sample of slices that depends on the plan alone. */
#ifndef RECON_RUN_SAMPLE_H
#define RECON_RUN_SAMPLE_H

#include "run/workshop.h"

/* Whether the settings leave either to be found. */
bool sample_is_needed(const Settings *settings);

/* Fills them in, in the plan's settings. `hold` keeps the rows that were read, for another sample of them. */
bool sample_settle(Plan *plan, Workshop *workshop, bool hold, Error *error) MUST_CHECK;

#endif
