/* preview.png: three cuts through the middle of the volume. Slices are sampled as they are written, so only those of
 * other processes are read back. */
#pragma once

#include "volume/picture.h"
#include "volume/store.h"

enum { CUT_SLICE, CUT_ROW, CUT_COLUMN, CUT_COUNT };

typedef struct Preview Preview;

/* Samples and contrast are as stored: see stored_value(). */
typedef struct {
    const Volume *volume;
    Thumbnail samples[CUT_COUNT];
    Panel boxes[CUT_COUNT]; /* in preview.png, with the true proportions */
    int places[CUT_COUNT];  /* the number of the slice, the row and the column */
    Contrast contrast;
} Cuts;

/* A stored voxel in the volume's units. */
static inline double stored_value(const Volume *volume, double sample) {
    return volume->type == VOXEL_FLOAT32 ? sample : volume->range[0] + sample * volume_level_step(volume);
}

Preview *preview_create(const Store *store, Error *error) MUST_CHECK;
void preview_destroy(Preview *preview);

/* From many threads: every strip of a block of slices, or of each row of its chunks, once. */
void preview_note(Preview *preview, ChunkRow row, Strip strip);

/* Reads back what was not noted, and finds the contrast. Plain slices must be sealed; chunks need only be whole. */
bool preview_complete(Preview *preview, Pool *pool, Error *error) MUST_CHECK;

/* Completes it first. */
bool preview_save(Preview *preview, Pool *pool, Error *error) MUST_CHECK;

/* Once it is complete. */
const Cuts *preview_cuts(const Preview *preview);
