/* HDF5 and NeXus as an input format. The library is locked for as long as the scan's own file is open. */
#include <string.h>
#include <unistd.h>

#include "scan/formats/hdf5/frames.h"
#include "scan/formats/hdf5/metadata.h"

/* In an HDF5 scan, a key's path that is no file is taken for one of its data sets. */
static bool recognises(const ScanBuilder *builder, const Location *location) {
    const ScanFile *own = hdf5_scan_file(builder);
    const char *path = location->path;
    return location->dataset[0] || hdf5_has_signature(path) ||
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
    Place place;
    h5_lock();
    const bool ok = hdf5_locate(builder, location, kind == FRAMES_FLATS ? "data_white" : "data_dark", &place, error) &&
                    hdf5_add_named(builder, kind, &place, error);
    h5_close(place.root);
    h5_unlock();
    return ok;
}

static bool read_named_angles(ScanBuilder *builder, const Location *location, AngleList *list, Error *error) {
    Place place;
    h5_lock();
    const bool ok =
        hdf5_locate(builder, location, "theta", &place, error) && hdf5_read_angles(place.root, place.path, list, error);
    h5_close(place.root);
    h5_unlock();
    return ok;
}

const ScanFormat HDF5_SCAN_FORMAT = {.name = "HDF5",
                                     .recognises = recognises,
                                     .add_views = add_views,
                                     .add_named = add_named,
                                     .read_named_angles = read_named_angles,
                                     .add_own = hdf5_add_own,
                                     .read_own_angles = hdf5_read_own_angles,
                                     .read_quantities = hdf5_read_quantities,
                                     .close = close_file};
