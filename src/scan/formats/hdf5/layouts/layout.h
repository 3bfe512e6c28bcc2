/* Where beamlines put things in an HDF5 file. Callers hold h5_lock(). */
#pragma once

#include "scan/formats/format.h"
#include "scan/formats/hdf5/objects.h"

typedef enum {
    PART_DATA,
    PART_IMAGE_KEY,
    PART_ANGLES,
    PART_FLATS,
    PART_FLATS_AFTER,
    PART_DARKS,
    PART_DARKS_AFTER,
    PART_ANGLE_START, /* these three stand in for missing angles */
    PART_ANGLE_STEP,
    PART_ANGLE_COUNT,
    PART_PIXEL_SIZE,
    PART_ENERGY,
    PART_DISTANCE,
    PART_COLUMNS_FLIPPED,
    PART_ROWS_FLIPPED,
    PART_DETECTOR_TRANSFORMATIONS,
    PART_SOURCE_DISTANCE,
    PART_SAMPLE_X, /* y and z follow */
    PART_SAMPLE_Y,
    PART_SAMPLE_Z,
    PARTS
} Part;

enum { MAX_PLACES = 4 };

typedef struct {
    const char *name;
    bool (*is_entry)(hid_t group, const char *group_name);
    /* Paths from the entry, best first. They may start with "../". A quantity may also be "@name", an attribute of the
     * entry, which cannot state its own unit. */
    const char *places[PARTS][MAX_PLACES];
    const char *attribute_units[PARTS];
    /* Only for a layout whose frames or angles are not one data set. The first gives all frames with their kinds, and
     * `for_views` says that the views will be used. */
    bool (*gather)(ScanBuilder *builder, hid_t entry, bool for_views, StoredFrames *frames, Error *error);
    bool (*read_angles)(const ScanBuilder *builder, hid_t entry, AngleList *list, Error *error);
} Layout;
