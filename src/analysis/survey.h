/* The examination as --inspect makes it: quick on any scan, and also of one that states no angles. */
#pragma once

#include "scan/inspect.h"

Surveyor survey_scan;
