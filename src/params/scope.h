/* A run that writes sinograms ends before the reconstruction, and one that reads a volume starts after it. Neither has
 * a use for the keys of the steps that it skips. A cone or laminography rules out some keys too. */
#pragma once

#include "params/options.h"

/* The setting that skips this key's step, such as "input.values = volume"; or NULL. */
const char *option_skipped_by(const Option *option, const Settings *settings);

/* Gives those keys their defaults, so that no part of the run acts on them. */
void params_drop_skipped_keys(Settings *settings);

/* The first of the settings that takes each slice for one detector row, or NULL. */
const char *params_needs_parallel_beam(const Settings *settings);
