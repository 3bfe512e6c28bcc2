#include "scan/formats/hdf5/dataset.h"

#include "scan/formats/hdf5/filters.h"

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

typedef struct {
    int id;
    const char *name, *package;
} Plugin;

static Plugin find_plugin(int id, const char *name_in_file) {
    static const Plugin plugins[] = {
        {H5Z_FILTER_SZIP, "SZIP", "an HDF5 built with libaec"},
        {307, "bzip2", "the Debian package hdf5-filter-plugin"},
        {32013, "ZFP", "the Debian package hdf5-filter-plugin-zfp-serial"},
        {32026, "Blosc2", "the conda-forge package hdf5plugin"},
    };
    for (int i = 0; i < COUNT_OF(plugins); i++)
        if (plugins[i].id == id) return plugins[i];
    return (Plugin){id, name_in_file[0] ? name_in_file : "unnamed",
                    "its plug-in (the conda-forge package hdf5plugin has most)"};
}

Codec dataset_filter(const Dataset *dataset, int index, char *name, size_t name_bytes) {
    Codec codec = {0};
    unsigned flags = 0;
    codec.id = H5Pget_filter2(dataset->creation, (unsigned)index, &flags, &(size_t){CODEC_PARAMETERS}, codec.parameters,
                              name_bytes, name, NULL);
    return codec;
}

bool dataset_check_plugins(const Dataset *dataset, Error *error) {
    for (int i = 0; i < H5Pget_nfilters(dataset->creation); i++) {
        char name[64] = "";
        const int id = dataset_filter(dataset, i, name, sizeof name - 1).id;
        if (h5_provide_filter(id)) continue;
        const Plugin plugin = find_plugin(id, name);
        return FAIL(error, STATUS_INPUT,
                    "%s needs the HDF5 filter %d (%s), which is not available; install %s, and if need be set "
                    "HDF5_PLUGIN_PATH to the plug-in's folder",
                    dataset->name.text, id, plugin.name, plugin.package);
    }
    return true;
}
