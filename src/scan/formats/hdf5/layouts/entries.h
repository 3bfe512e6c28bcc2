/* Finds the scans of an HDF5 file, and their parts. Callers hold h5_lock(). */
#pragma once

#include "scan/formats/hdf5/layouts/layout.h"

/* One scan of a file. */
typedef struct {
    const Layout *layout; /* NULL where none is recognised */
    char path[MAX_PATH_BYTES];
} Entry;

/* NULL unless the group is an entry. */
const Layout *layout_of_group(hid_t group, const char *name);

/* The entry that input.entry names, or that holds input.data, or the only one. A failure with `needed_key` set
 * lists the values that this key could take. */
bool entry_choose(hid_t root, const char *wanted_entry, const char *wanted_data, Entry *entry, const char **needed_key,
                  Error *error) MUST_CHECK;

/* The path of place `index` of a part; false if the layout has no such place. */
bool entry_place(const Entry *entry, Part part, int index, char path[MAX_PATH_BYTES]);

/* The first of the part's places that has a link, even a broken one. */
bool entry_find(const Entry *entry, hid_t root, Part part, char path[MAX_PATH_BYTES]);
