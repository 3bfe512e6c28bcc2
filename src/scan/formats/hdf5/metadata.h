/* The angles and other numbers that an HDF5 scan states. Callers hold h5_lock(). */
#pragma once

#include "scan/formats/format.h"
#include "scan/formats/hdf5/file.h"

bool hdf5_read_angles(hid_t root, const char *path, AngleList *list, Error *error) MUST_CHECK;
bool hdf5_read_own_angles(ScanBuilder *builder, AngleList *list, Error *error) MUST_CHECK;
void hdf5_read_quantities(ScanBuilder *builder);
