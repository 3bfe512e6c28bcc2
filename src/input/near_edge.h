/* Whether the sample reaches past the edge of the detector that is nearer to the axis. */
#pragma once

#include "input/input.h"

/* Reads a few rows of a few views. */
bool sample_crosses_edge(const Input *input, bool left_edge, bool *crosses, Error *error) MUST_CHECK;
