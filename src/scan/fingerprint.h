/* Tells one scan from another. */
#pragma once

#include "base/pool.h"
#include "scan/scan.h"

bool scan_set_fingerprints(Scan *scan, Pool *pool, Error *error) MUST_CHECK;
