/* A virtual data set maps parts of other data sets, its sources, into itself. Callers hold h5_lock(). */
#pragma once

#include "scan/formats/hdf5/dataset.h"

typedef struct {
    char file[MAX_PATH_BYTES], path[MAX_PATH_BYTES];
    bool numbered; /* the names have a %b: there is one source for each block of an unlimited selection */
} SourceName;

bool mapping_source_name(const Dataset *dataset, size_t mapping, int block, SourceName *name, Error *error) MUST_CHECK;

/* On success, dataset_close() follows. */
bool mapping_open_source(const Dataset *dataset, const SourceName *name, Dataset *source, Error *error) MUST_CHECK;

/* Fails, saying that the list of mappings is damaged. */
bool mapping_refuse(const Dataset *dataset, Error *error);

/* For data sets that the library is to read, virtual or not: it would supply zeros for what is missing. */
bool dataset_check_written(const Dataset *dataset, Error *error) MUST_CHECK;
