/* Whether each view, and the flats and darks, saw the light that they should: from their levels and their likeness. */
#pragma once

#include "input/rows.h"

/* Per view of the input's selection. */
typedef struct {
    float *levels; /* as in ScanSummary */
    bool *odd;
    int odd_count;
    const char *cause; /* of the worst finding, in a few words, for when the centre search fails; or NULL */
} Exposure;

/* `sample` holds a few rows from all over the detector. With `quiet` it reports no findings. */
bool examine_exposure(const Input *input, const RowBlock *sample, bool quiet, Exposure *exposure, Heap *heap,
                      Error *error) MUST_CHECK;
