/* Compares the darks with the views: whether they are brighter than what the camera gives without beam. */
#pragma once

#include "analysis/exposure/patches.h"

/* What shows that they are, as a clause for a message; or NULL. `chosen` lists sound views from all over the scan. */
bool compare_darks(const PixelGrid *grid, const int *chosen, int count, const char **evidence, Error *error) MUST_CHECK;
