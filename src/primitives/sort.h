/* A stable sort of each line, in place. */
#pragma once

#include "primitives/planes.h"

/* Both buffers have the same strides, no gaps between planes, and the extent's first plane in their first slot. */
typedef struct {
    Extent extent;
    Planes values;
    Planes order; /* of int: the column that each sorted value came from */
    void *scratch;
} SortJob;
