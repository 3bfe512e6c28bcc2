/* The table of input formats. */
#ifndef RECON_SCAN_FORMATS_FORMATS_H
#define RECON_SCAN_FORMATS_FORMATS_H

#include "scan/formats/format.h"

/* NULL, with STATUS_INPUT, for a file in none of them. */
const ScanFormat *scan_format_of(const ScanBuilder *builder, const Location *location, Error *error) MUST_CHECK;

#endif
