/* HDF5 and NeXus as an input format. The library is locked for as long as the scan's own file is open. */
#include <string.h>
#include <unistd.h>

#include "base/io.h"
#include "scan/formats/hdf5/file.h"

extern const ScanFormat HDF5_SCAN_FORMAT;

/* NULL unless input.path is HDF5. */
static const ScanFile *own_file(const ScanBuilder *builder) {
    return builder->format == &HDF5_SCAN_FORMAT ? builder->file : NULL;
}

/* The signature stands at byte 0, or after a user block of 512, 1024, 2048 ... bytes. */
static bool has_signature(const char *path) {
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

/* The root of the file with the data set that a key names. `example` is such a data set of Data Exchange, for the
 * message when the key names only a file. */
static hid_t open_named_root(const ScanBuilder *builder, const Location *location, const char *example, Error *error) {
    const ScanFile *own = own_file(builder);
    if (location->dataset[0]) return h5_open_root(location->path, error);
    if (own && h5_has(own->root, location->path)) return h5_open(own->root, "/", error);
    if (access(location->path, F_OK) == 0)
        error_set(error, STATUS_INPUT, "%s is an HDF5 file; add the data set, as in %s:/exchange/%s", location->path,
                  last_component(location->path), example);
    else
        error_set(error, STATUS_INPUT, "%s is neither a file nor a data set of %s; check the path", location->path,
                  builder->input->path);
    return H5I_INVALID_HID;
}

static const char *named_dataset(const Location *location) {
    return location->dataset[0] ? location->dataset : location->path;
}

/* In an HDF5 scan, a key's path that is no file is taken for one of its data sets. */
static bool recognises(const ScanBuilder *builder, const Location *location) {
    const ScanFile *own = own_file(builder);
    const char *path = location->path;
    return location->dataset[0] || has_signature(path) ||
           (own && (h5_has(own->root, path) || (access(path, F_OK) != 0 && !strpbrk(path, "*?["))));
}

static bool add_views(ScanBuilder *builder, Error *error) {
    ScanFile *file = builder->file = allocate(1, sizeof *file, error);
    if (!file) return false;
    h5_lock();
    file->root = h5_open_root(builder->input->path, error);
    return file->root >= 0 && hdf5_add_views(builder, file, error);
}

static void close_file(ScanBuilder *builder) {
    ScanFile *file = builder->file;
    h5_close(file->root);
    h5_unlock();
    free(file);
}

static bool add_named(ScanBuilder *builder, FrameKind kind, const Location *location, Error *error) {
    h5_lock();
    const hid_t root = open_named_root(builder, location, kind == FRAMES_FLATS ? "data_white" : "data_dark", error);
    const bool ok = root >= 0 && hdf5_add_named(builder, kind, root, named_dataset(location), error);
    h5_close(root);
    h5_unlock();
    return ok;
}

static bool read_named_angles(ScanBuilder *builder, const Location *location, AngleList *list, Error *error) {
    h5_lock();
    const hid_t root = open_named_root(builder, location, "theta", error);
    const bool ok = root >= 0 && hdf5_read_angles(root, named_dataset(location), list, error);
    h5_close(root);
    h5_unlock();
    return ok;
}

const ScanFormat HDF5_SCAN_FORMAT = {.needs_trial = true,
                                     .recognises = recognises,
                                     .add_views = add_views,
                                     .add_named = add_named,
                                     .read_named_angles = read_named_angles,
                                     .add_own = hdf5_add_own,
                                     .read_own_angles = hdf5_read_own_angles,
                                     .read_quantities = hdf5_read_quantities,
                                     .read_calibration = hdf5_read_calibration,
                                     .close = close_file};
