/* What a folder of sinograms states besides their pixels, so that they can be reconstructed: angles.txt, and the
 * record's member `sinograms`. */
#pragma once

#include "volume/record.h"

/* Changes the record only in memory. `facts` is NULL for a volume, which has neither. */
bool sinogram_facts_save(const Folder *folder, Record *record, const SinogramFacts *facts, Error *error) MUST_CHECK;
