/* preview.png: three cuts through the middle of the volume. Slices are sampled as they are written, so only those of
 * other processes are read back. */
#pragma once

#include "volume/store.h"

typedef struct Preview Preview;

Preview *preview_create(const Store *store, Error *error) MUST_CHECK;
void preview_destroy(Preview *preview);

/* From many threads: every strip of a block of slices, once. */
void preview_note(Preview *preview, Span block, Strip strip);

/* Once the store is sealed. */
bool preview_save(Preview *preview, Pool *pool, Error *error) MUST_CHECK;
