/* How many pixels the corrections replaced, and how many voxels were clipped. Each slice's pixels are counted in a
 * file of the folder until the volume is complete, so the totals do not depend on which process made which slice. */
#pragma once

#include "volume/record.h"

/* In the detector rows of a block of slices. This is also an entry of the file. */
typedef struct {
    int64_t filled, unfillable, opaque, zingers;
} PixelCounts;

/* Before the block that starts at `slice` is written. From any thread. */
bool counts_write(const Folder *folder, int slice, PixelCounts counts, Error *error) MUST_CHECK;

/* Reports the totals of the store's whole slices as findings, and drops earlier totals from the record. Once the volume
 * has been complete, the record's totals are final, and this does nothing. */
bool counts_report(const Store *store, const RunReport *report, Record *record, Error *error) MUST_CHECK;
