/* The table of input formats. */
#pragma once

#include "scan/formats/format.h"

/* NULL, with STATUS_INPUT, for a file in none of them. */
const ScanFormat *scan_format_of(const ScanBuilder *builder, const Location *location, Error *error) MUST_CHECK;
