/* Checks that the frames in use were written, before any work is done on them. */
#pragma once

#include "scan/builder.h"

bool scan_check_complete(const ScanBuilder *builder, Error *error) MUST_CHECK;
