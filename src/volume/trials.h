/* The `<output>_try` folder of a sweep: one slice per value, and a labelled contact sheet. */
#pragma once

#include "volume/volume.h"

typedef struct Trials Trials;

/* The files of an earlier sweep go when the first slice is added. */
Trials *trials_open(const Settings *settings, int count, Error *error) MUST_CHECK;

/* Writes `name`.tif, at most `count` times. Slices may differ in size and type. */
bool trials_add(Trials *trials, const char *name, const VolumeShape *shape, VoxelType type, const void *voxels,
                Error *error) MUST_CHECK;

/* Writes contact_sheet.png. */
bool trials_finish(Trials *trials, Error *error) MUST_CHECK;
void trials_close(Trials *trials);
