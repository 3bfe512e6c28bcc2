/* Views, flats and darks in HDF5. Callers hold h5_lock(). */
#pragma once

#include "scan/formats/hdf5/file.h"

/* Also fills the file's entry. */
bool hdf5_add_views(ScanBuilder *builder, ScanFile *file, Error *error) MUST_CHECK;
bool hdf5_add_named(ScanBuilder *builder, FrameKind kind, const Place *place, Error *error) MUST_CHECK;
bool hdf5_add_own(ScanBuilder *builder, FrameKind kind, bool late, Error *error) MUST_CHECK;
