/* For --inspect: the step between the views of a scan that states no angles. */
#pragma once

#include "base/pool.h"
#include "scan/scan.h"

/* In degrees, if the steps are even; NAN if the views do not tell, or cannot be read. */
double measure_angle_step(const Settings *settings, const Scan *scan, Pool *pool);
