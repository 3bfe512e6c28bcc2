#include "scan/formats/hdf5/file.h"

#include <string.h>
#include <unistd.h>

#include "base/io.h"
#include "scan/formats/format.h"

const ScanFile *hdf5_scan_file(const ScanBuilder *builder) {
    return builder->format && strcmp(builder->format->name, "HDF5") == 0 ? builder->file : NULL;
}

/* It stands at byte 0, or after a user block of 512, 1024, 2048 ... bytes. */
bool hdf5_has_signature(const char *path) {
    Error ignored;
    InputFile file;
    char bytes[8];
    bool found = false;
    const bool opened = input_file_open(&file, path, &ignored);
    for (int64_t at = 0; opened && !found && read_at(file.descriptor, bytes, 8, at); at = max_int64(2 * at, 512))
        found = memcmp(bytes, "\x89HDF\r\n\x1a\n", 8) == 0;
    input_file_close(&file);
    return found;
}

bool hdf5_locate(const ScanBuilder *builder, const Location *location, const char *example, Place *place,
                 Error *error) {
    const ScanFile *own = hdf5_scan_file(builder);
    *place = (Place){H5I_INVALID_HID, location->path};
    if (location->dataset[0])
        *place = (Place){h5_open_root(location->path, error), location->dataset};
    else if (own && h5_has(own->root, location->path))
        place->root = h5_open(own->root, "/", error);
    else if (access(location->path, F_OK) == 0)
        error_set(error, STATUS_INPUT, "%s is an HDF5 file; add the data set, as in %s:/exchange/%s", location->path,
                  last_component(location->path), example);
    else
        error_set(error, STATUS_INPUT, "%s is neither a file nor a data set of %s; check the path", location->path,
                  builder->input->path);
    return place->root >= 0;
}
