/* An HDF5 data set. Callers hold h5_lock(). */
#pragma once

#include "scan/formats/hdf5/objects.h"
#include "scan/stack/stack.h"

typedef struct {
    hid_t id, type, space, creation;
    H5Text name;
    H5D_layout_t layout;
    int rank;
    hsize_t size[H5S_MAX_RANK];
    int nesting; /* how many virtual data sets lead to it */
} Dataset;

/* dataset_close() follows, also after a failure. */
bool dataset_open(hid_t group, const char *path, int nesting, Dataset *dataset, Error *error) MUST_CHECK;
void dataset_close(Dataset *dataset);

/* Filter `index` of the data set, with the name that the file gives it. */
Codec dataset_filter(const Dataset *dataset, int index, char *name, size_t name_bytes);

/* For data sets that the library is to read: fails if it lacks one of their filters. */
bool dataset_check_plugins(const Dataset *dataset, Error *error) MUST_CHECK;
