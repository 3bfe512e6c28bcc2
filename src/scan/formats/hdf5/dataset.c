#include "scan/formats/hdf5/dataset.h"

enum { MAX_NESTING = 8 };

bool dataset_open(hid_t group, const char *path, int nesting, Dataset *dataset, Error *error) {
    const hid_t id = h5_open_dataset(group, path, error);
    *dataset = (Dataset){.id = id, .type = -1, .space = -1, .creation = -1, .nesting = nesting};
    if (id < 0) return false;
    dataset->name = h5_name(id);
    if (nesting > MAX_NESTING)
        return FAIL(error, STATUS_INPUT, "%s is its own source, or lies more than %d virtual data sets deep; repair it",
                    dataset->name.text, MAX_NESTING);
    dataset->type = H5Dget_type(id);
    dataset->creation = H5Dget_create_plist(id);
    dataset->space = H5Dget_space(id);
    dataset->layout = H5Pget_layout(dataset->creation);
    dataset->rank = H5Sget_simple_extent_ndims(dataset->space);
    if (dataset->type >= 0 && dataset->layout >= 0 && dataset->rank >= 0 && dataset->rank <= H5S_MAX_RANK &&
        H5Sget_simple_extent_dims(dataset->space, dataset->size, NULL) >= 0)
        return true;
    return FAIL(error, STATUS_INPUT, "%s has a damaged header" DAMAGE_REMEDY, dataset->name.text);
}

void dataset_close(Dataset *dataset) {
    h5_close(dataset->type);
    h5_close(dataset->space);
    h5_close(dataset->creation);
    h5_close(dataset->id);
}
