/* From the slices of PyHST and nabu to recon's, which always have the axis at their middle. */
#pragma once

#include "migration/translation.h"

/* All in binned pixels. */
typedef struct {
    Span x, y;     /* of a slice in which the axis lies at column and row `center` */
    double center; /* NAN if the axis lies at the middle of the region instead, so that only its size counts */
    int field;     /* the diameter of what the views see */
    bool mirrored; /* x runs to the left */
} Region;

/* Sets reconstruction.size, region_x and region_y. */
void carry_region(Translation *translation, const char *name, Region region);
