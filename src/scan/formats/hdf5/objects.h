/* Finding things in HDF5 files. Links are followed here, not by the library, which would look for a linked file in
 * the working directory too, where another scan's file of that name may lie. */
#pragma once

#include <hdf5.h>

#include "base/sizes.h"

/* Held around every use of the library, which need not be thread-safe. It nests, and silences this thread's HDF5. */
void h5_lock(void);
void h5_unlock(void);

/* These return an object for h5_close(), or a negative number. An object keeps its file open. */
hid_t h5_open_root(const char *path, Error *error) MUST_CHECK;
hid_t h5_open(hid_t group, const char *path, Error *error) MUST_CHECK;
hid_t h5_open_dataset(hid_t group, const char *path, Error *error) MUST_CHECK;

/* Closes an identifier of any kind, unless it is negative. */
void h5_close(hid_t id);

/* Whether there is a link of that path, even one that leads nowhere. */
bool h5_has(hid_t group, const char *path);

/* The file that `object`'s file means by `name`: a relative name starts beside it, and an absolute name that no
 * longer exists is looked for beside it too. Before that come the folders in the environment `variable`, which is
 * HDF5's for that kind of link. */
bool h5_find_file(hid_t object, const char *name, const char *variable, char path[MAX_PATH_BYTES],
                  Error *error) MUST_CHECK;

/* The root of that file; "." is the object's own. */
hid_t h5_open_linked_root(hid_t object, const char *name, const char *variable, Error *error) MUST_CHECK;

typedef struct {
    char text[MAX_PATH_BYTES];
} H5Text;

H5Text h5_file_name(hid_t object);
H5Text h5_path(hid_t object);
H5Text h5_name(hid_t object); /* "file:/path" */

/* The library's innermost reason for its last failure. Any other call of the library forgets it. */
H5Text h5_cause(void);
