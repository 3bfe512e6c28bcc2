/* Where beamlines put things in an HDF5 file. Callers hold h5_lock(). */
#ifndef RECON_SCAN_LAYOUTS_LAYOUT_H
#define RECON_SCAN_LAYOUTS_LAYOUT_H

#include "scan/hdf5/objects.h"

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
    PARTS
} Part;

enum { MAX_PLACES = 4 };

typedef struct {
    const char *name;
    bool (*is_entry)(hid_t group, const char *group_name);
    /* Paths from the entry, best first. They may start with "../". */
    const char *places[PARTS][MAX_PLACES];
} Layout;

extern const Layout EXCHANGE_LAYOUT, NXTOMO_LAYOUT, DIAD_LAYOUT;

/* One scan of a file. */
typedef struct {
    const Layout *layout; /* NULL where none is recognised */
    char path[MAX_PATH_BYTES];
} Entry;

/* The entry that input.entry names, or that holds input.data, or the only one. A failure with `needed_key` set
 * lists the values that this key could take. */
bool entry_choose(hid_t root, const char *wanted_entry, const char *wanted_data, Entry *entry, const char **needed_key,
                  Error *error) MUST_CHECK;

/* The path of place `index` of a part; false if the layout has no such place. */
bool entry_place(const Entry *entry, Part part, int index, char path[MAX_PATH_BYTES]);

/* The first of the part's places that has a link, even a broken one. */
bool entry_find(const Entry *entry, hid_t root, Part part, char path[MAX_PATH_BYTES]);

#endif
