/* What --inspect proposes for a scan that goes through its directions several times. */
#pragma once

#include <stdio.h>

#include "scan/scan.h"

/* Lines for the [input] section; none if the scan has no angles, or input.time_steps is given. */
void propose_time_steps(FILE *stream, const Scan *scan, const InputSettings *input);
