/* The HDF5 file of input.path while its scan is opened, and the ScanFormat functions that read it. Callers hold
 * h5_lock(). */
#pragma once

#include "scan/formats/format.h"
#include "scan/formats/hdf5/layouts/entries.h"

typedef struct {
    hid_t root;
    Entry entry;
    char views_path[MAX_PATH_BYTES];
} ScanFile;

/* frames.c: views, flats and darks. The first also fills the file's entry. */
bool hdf5_add_views(ScanBuilder *builder, ScanFile *file, Error *error) MUST_CHECK;
bool hdf5_add_named(ScanBuilder *builder, FrameKind kind, hid_t root, const char *path, Error *error) MUST_CHECK;
bool hdf5_add_own(ScanBuilder *builder, FrameKind kind, bool late, Error *error) MUST_CHECK;

/* metadata.c: angles and other numbers. */
bool hdf5_read_angles(hid_t root, const char *path, AngleList *list, Error *error) MUST_CHECK;
bool hdf5_read_own_angles(ScanBuilder *builder, AngleList *list, Error *error) MUST_CHECK;
void hdf5_read_quantities(ScanBuilder *builder);

/* calibration.c: what a volume's voxels stand for. */
void hdf5_read_calibration(const ScanBuilder *builder, Calibration *calibration);

/* geometry.c: fills builder->scan->stated. What cannot be read states nothing. */
void hdf5_read_stated_geometry(ScanBuilder *builder);
