#include "scan/formats/hdf5/mappings.h"

#include "scan/formats/hdf5/hyperslabs.h"

static void expand(const char *pattern, int block, char name[MAX_PATH_BYTES], bool *numbered) {
    int length = 0;
    for (; *pattern && length < MAX_PATH_BYTES - 16; pattern++) {
        const bool number = pattern[0] == '%' && pattern[1] == 'b';
        if (number || (pattern[0] == '%' && pattern[1] == '%')) pattern++;
        if (number)
            length += snprintf(name + length, 16, "%d", block);
        else
            name[length++] = *pattern;
        *numbered = *numbered || number;
    }
    name[length] = '\0';
}

bool mapping_refuse(const Dataset *dataset, Error *error) {
    return FAIL(error, STATUS_INPUT, "%s has a damaged list of sources" DAMAGE_REMEDY, dataset->name.text);
}

bool mapping_source_name(const Dataset *dataset, size_t mapping, int block, SourceName *name, Error *error) {
    char file[MAX_PATH_BYTES], path[MAX_PATH_BYTES];
    if (H5Pget_virtual_filename(dataset->creation, mapping, file, sizeof file) <= 0 ||
        H5Pget_virtual_dsetname(dataset->creation, mapping, path, sizeof path) <= 0)
        return mapping_refuse(dataset, error);
    file[sizeof file - 1] = path[sizeof path - 1] = '\0';
    name->numbered = false;
    expand(file, block, name->file, &name->numbered);
    expand(path, block, name->path, &name->numbered);
    return true;
}

bool mapping_open_source(const Dataset *dataset, const SourceName *name, Dataset *source, Error *error) {
    const hid_t root = h5_open_linked_root(dataset->id, name->file, "HDF5_VDS_PREFIX", error);
    const bool ok = root >= 0 && dataset_open(root, name->path, dataset->nesting + 1, source, error);
    if (root >= 0 && !ok) dataset_close(source);
    h5_close(root);
    if (!ok) error_prefix(error, "a source of %s", dataset->name.text);
    return ok;
}

/* Adds the points that the mapping supplies. */
static bool check_source(const Dataset *dataset, size_t mapping, hssize_t *points, Error *error) {
    SourceName name;
    Dataset source;
    if (!mapping_source_name(dataset, mapping, 0, &name, error) || !mapping_open_source(dataset, &name, &source, error))
        return false;
    const bool ok = dataset_check_written(&source, error) && dataset_check_plugins(&source, error);
    const hid_t to = H5Pget_virtual_vspace(dataset->creation, mapping);
    const hssize_t offered = H5Sget_simple_extent_npoints(source.space);
    *points += selection_is_unlimited(to) ? offered : min_int64(offered, H5Sget_select_npoints(to));
    h5_close(to);
    dataset_close(&source);
    return ok;
}

static bool check_sources(const Dataset *dataset, Error *error) {
    size_t count = 0;
    hssize_t points = 0;
    if (H5Pget_virtual_count(dataset->creation, &count) < 0) return mapping_refuse(dataset, error);
    for (size_t mapping = 0; mapping < count; mapping++)
        if (!check_source(dataset, mapping, &points, error)) return false;
    return points >= H5Sget_simple_extent_npoints(dataset->space) ||
           FAIL(error, STATUS_INPUT, "%s has no source for some of its numbers; the scan is incomplete",
                dataset->name.text);
}

static bool has_all_chunks(const Dataset *dataset) {
    hsize_t chunk[H5S_MAX_RANK], expected = 1, written = 0;
    if (H5Pget_chunk(dataset->creation, H5S_MAX_RANK, chunk) != dataset->rank) return false;
    for (int axis = 0; axis < dataset->rank; axis++)
        expected *= chunk[axis] ? (dataset->size[axis] + chunk[axis] - 1) / chunk[axis] : 1;
    return H5Dget_num_chunks(dataset->id, dataset->space, &written) >= 0 && written >= expected;
}

bool dataset_check_written(const Dataset *dataset, Error *error) {
    if (dataset->layout == H5D_VIRTUAL) return check_sources(dataset, error);
    if (dataset->layout == H5D_CHUNKED ? has_all_chunks(dataset) : H5Dget_storage_size(dataset->id) > 0) return true;
    return FAIL(error, STATUS_INPUT, "%s was never written, or only in part; the scan did not finish",
                dataset->name.text);
}
