/* A matrix times the lines of each plane. */
#pragma once

#include "primitives/planes.h"

/* out[line] = (out[line] if `add`) + sum over j of matrix[line][j] in[j]. */
typedef struct {
    Extent extent;
    Planes in, out;
    const float *matrix;
    int in_lines;
    bool add;
} MixLinesJob;
