/* --inspect: prints a commented parameter file for a scan. */
#pragma once

#include <stdio.h>

#include "base/pool.h"
#include "params/settings.h"

bool scan_inspect(const Settings *settings, Pool *pool, FILE *stream, Error *error) MUST_CHECK;
