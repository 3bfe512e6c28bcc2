/* The steps of opening a scan that are the same for every format, in their order. Each has a file of its own. */
#pragma once

#include "scan/builder.h"

/* Finds the flats and darks, and settles whether the values are counts, transmission or line integrals. */
bool scan_find_references(ScanBuilder *builder, Error *error) MUST_CHECK;

/* Angles are never invented, and never cut or stretched to fit the views. */
bool scan_find_angles(ScanBuilder *builder, Error *error) MUST_CHECK;

/* Checks that the frames in use were written, before any work is done on them. */
bool scan_check_complete(const ScanBuilder *builder, Error *error) MUST_CHECK;
bool scan_set_fingerprints(Scan *scan, Pool *pool, Error *error) MUST_CHECK;
