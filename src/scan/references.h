/* Finds the flats and darks, and settles what the values are. */
#pragma once

#include "scan/builder.h"

bool scan_find_references(ScanBuilder *builder, Error *error) MUST_CHECK;
