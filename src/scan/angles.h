/* Finds the angles. They are never invented, and never cut or stretched to fit the views. */
#pragma once

#include "scan/builder.h"

bool scan_find_angles(ScanBuilder *builder, Error *error) MUST_CHECK;
