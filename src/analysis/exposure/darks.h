/* Compares the darks with the views: whether they are brighter than what the camera gives without beam. */
#pragma once

#include "analysis/exposure/patches.h"

typedef struct {
    const char *evidence; /* what shows that they are, as a clause for a message; or NULL */
    int factor;           /* what they were multiplied by, if their counts show that; or 0 */
} DarkVerdict;

/* `chosen` lists sound views from all over the scan. */
bool compare_darks(const PixelGrid *grid, const int *chosen, int count, DarkVerdict *verdict, Error *error) MUST_CHECK;
