/* From the [input] keys to an open scan. */
#pragma once

#include "scan/builder.h"

/* Recognises the layout, checks that all of it is there, and logs in one block what was found and assumed.
 * Faults of the input are STATUS_INPUT; a key that is needed or does not fit the scan is STATUS_USAGE. */
Scan *scan_open(const InputSettings *input, Pool *pool, Error *error) MUST_CHECK;

/* The same steps, for --inspect. It carries on past a missing key where it can, and lists every such key in
 * builder->needs, whether it succeeds or not. */
bool scan_build(ScanBuilder *builder, Error *error) MUST_CHECK;
