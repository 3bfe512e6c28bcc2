/* --inspect: prints a commented parameter file for a scan. */
#pragma once

#include <stdio.h>

#include "base/pool.h"
#include "scan/scan.h"

/* The degrees between the views of a scan that states no angles, or NAN. */
typedef double StepMeasure(const Settings *settings, const Scan *scan, Pool *pool);

bool scan_inspect(const Settings *settings, Pool *pool, StepMeasure *measure_step, FILE *stream,
                  Error *error) MUST_CHECK;
