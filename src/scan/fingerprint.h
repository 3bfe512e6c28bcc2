/* Tells one scan from another. */
#ifndef RECON_SCAN_FINGERPRINT_H
#define RECON_SCAN_FINGERPRINT_H

#include "base/pool.h"
#include "scan/scan.h"

bool scan_set_fingerprints(Scan *scan, Pool *pool, Error *error) MUST_CHECK;

#endif
