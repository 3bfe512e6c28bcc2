/* A run with input.time_steps. The scan is opened once, and each step goes through the driver as an ordinary run, whose
 * settings have its views, its folder and the values that all share. */
#pragma once

#include "run/driver.h"

/* `start` has the command, the configured resources, the settings and any shared range. */
bool series_reconstruct(const Run *start, RunResult *result, Error *error) MUST_CHECK;

/* Goes only as far as the automatic values, and changes no folder. */
bool series_find_values(const Run *start, RunResult *result, Error *error) MUST_CHECK;
