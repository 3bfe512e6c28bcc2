/* The table of output formats. */
#pragma once

#include "volume/store.h"

const VolumeFormat *volume_format(OutputFormat format);

/* The same format, with the file names of this content. Passes on NULL. */
const VolumeFormat *volume_format_holding(const VolumeFormat *format, Content content);

/* NULL for a name that is none. */
const VolumeFormat *volume_format_named(const char *name);

/* Whether a run in this format writes `name`, whole or partial, beside its record and its parameters.
 * A NULL `shape` stands for every shape. */
bool volume_format_writes(const VolumeFormat *format, const VolumeShape *shape, const char *name);
