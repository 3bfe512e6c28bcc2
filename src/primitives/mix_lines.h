/* A matrix times the lines of each plane. */
#ifndef RECON_PRIMITIVES_MIX_LINES_H
#define RECON_PRIMITIVES_MIX_LINES_H

#include "primitives/planes.h"

/* out[line] = (out[line] if `add`) + sum over j of matrix[line][j] in[j]. */
typedef struct {
    Extent extent;
    Planes in, out;
    const float *matrix;
    int in_lines;
    bool add;
} MixLinesJob;

#endif
