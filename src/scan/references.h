/* Finds the flats and darks, and settles what the values are. */
#ifndef RECON_SCAN_REFERENCES_H
#define RECON_SCAN_REFERENCES_H

#include "scan/builder.h"

bool scan_find_references(ScanBuilder *builder, Error *error) MUST_CHECK;

#endif
