/* Whether the storage can take the slices that a process has yet to write. */
#pragma once

#include "base/span.h"
#include "volume/record.h"

/* Checks the free space and the file size limit. The files of `replaced`, which may be NULL, count as free. */
bool space_check(const Store *store, Span slices, const Record *replaced, bool dry_run, Error *error) MUST_CHECK;
