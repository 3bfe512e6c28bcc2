/* One stack from a group that has a data set for each frame. Callers hold h5_lock(). */
#pragma once

#include "scan/formats/hdf5/objects.h"
#include "scan/stack/composite.h"

typedef struct {
    hid_t group;
    int planes;
    Composite *composite; /* the first frame makes it, and the caller destroys it, also after a failure */
} FrameDatasets;

/* A plane that gets no frame fails when it is checked or read. */
bool frame_datasets_add(FrameDatasets *datasets, const char *name, int plane, Error *error) MUST_CHECK;
bool frame_datasets_finish(FrameDatasets *datasets, Error *error) MUST_CHECK;
