/* Data sets whose bytes lie in raw files beside the HDF5 file, as when EDF frames are wrapped without a copy. */
#include "scan/formats/hdf5/storage.h"
#include "scan/stack/composite.h"
#include "scan/stack/plain.h"

/* Adds raw file `index`, and advances `plane` past its planes. */
static bool add_raw_file(const Storage *storage, int index, Composite *composite, int *plane, Error *error) {
    const Dataset *dataset = storage->dataset;
    const uint64_t *shape = storage->shape, plane_bytes = shape[1] * shape[2] * (uint64_t)storage->number_type.bytes;
    char name[MAX_PATH_BYTES] = "", path[MAX_PATH_BYTES];
#if H5_VERSION_GE(2, 0, 0)
    HDoff_t offset = 0;
#else
    off_t offset = 0;
#endif
    hsize_t bytes = 0;
    if (H5Pget_external(dataset->creation, (unsigned)index, sizeof name - 1, name, &offset, &bytes) < 0 || offset < 0)
        return FAIL(error, STATUS_INPUT, "%s has a damaged list of raw files" DAMAGE_REMEDY, dataset->name.text);
    if (bytes == 0) return true;
    const uint64_t remaining = shape[0] - (uint64_t)*plane;
    const uint64_t planes = bytes / plane_bytes < remaining ? bytes / plane_bytes : remaining;
    if (storage->odd_type || (planes < remaining && bytes % plane_bytes != 0))
        return FAIL(error, STATUS_INPUT,
                    "%s: the raw file %s does not hold whole frames of a usual type; copy the data set with h5repack",
                    dataset->name.text, name);
    if (!h5_find_file(dataset->id, name, "HDF5_EXTFILE_PREFIX", path, error)) {
        error_prefix(error, "%s", dataset->name.text);
        return false;
    }
    Stack *source = plain_stack_open(path, path, offset, (uint64_t[]){planes, shape[1], shape[2]}, storage->number_type,
                                     false, error);
    if (!source || !composite_add_source(composite, source, error)) return false;
    const Indices lines = {.count = source->lines}, columns = {.count = source->columns};
    const Piece piece = {.source = source,
                         .from = {{.count = source->planes}, lines, columns},
                         .to = {{.first = *plane, .count = source->planes}, lines, columns}};
    *plane += source->planes;
    return composite_add_piece(composite, &piece, error);
}

Stack *external_stack_open(const Storage *storage, Error *error) {
    Composite *composite = composite_create(storage->dataset->name.text, "raw", storage->shape, error);
    if (!composite) return NULL;
    Stack *stack = (Stack *)composite;
    const int count = stack->lines > 0 && stack->columns > 0 ? H5Pget_external_count(storage->dataset->creation) : 0;
    bool ok = true;
    for (int i = 0, plane = 0; ok && i < count && plane < stack->planes; i++)
        ok = add_raw_file(storage, i, composite, &plane, error);
    if (ok && composite_finish(composite, error)) return stack;
    stack_destroy(stack);
    return NULL;
}
