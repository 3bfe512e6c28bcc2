/* The HDF5 file of input.path while its scan is opened, and the data sets that keys name. Callers hold h5_lock(). */
#pragma once

#include "scan/builder.h"
#include "scan/formats/hdf5/layouts/entries.h"

typedef struct {
    hid_t root;
    Entry entry;
} ScanFile;

/* NULL unless input.path is HDF5. */
const ScanFile *hdf5_scan_file(const ScanBuilder *builder);
bool hdf5_has_signature(const char *path);

/* A data set that a key names. */
typedef struct {
    hid_t root; /* for h5_close() */
    const char *path;
} Place;

/* `example` is the name of such a data set in Data Exchange, for the message when a key names only a file. */
bool hdf5_locate(const ScanBuilder *builder, const Location *location, const char *example, Place *place,
                 Error *error) MUST_CHECK;
