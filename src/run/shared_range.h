/* output.range = shared: one integer range for the runs of a command. Each record keeps it, so no other file does. */
#pragma once

#include "run/driver.h"

typedef struct {
    double range[2]; /* NAN while there is none */
    bool published;  /* in some run's folder; until then another process may still publish its own */
} SharedRange;

/* Takes it from the first of those runs whose folder has it; else it spans the automatic ranges of all. A run that
 * fails is passed over, and reports that in its own time. */
bool shared_range_find(const Command *command, Resources *resources, SharedRange *shared, Error *error) MUST_CHECK;

/* After a run that asked for it, with the range that its folder has. Refuses one that differs from a published one. */
bool shared_range_settle(SharedRange *shared, const double range[2], const char *folder, Error *error) MUST_CHECK;
