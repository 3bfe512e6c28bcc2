#include "scan/hdf5/dataset.h"

#include <xxhash.h>

#include "scan/hdf5/filters.h"
#include "scan/stack/plain.h"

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

static bool has_all_chunks(const Dataset *dataset) {
    hsize_t chunk[H5S_MAX_RANK], expected = 1, written = 0;
    if (H5Pget_chunk(dataset->creation, H5S_MAX_RANK, chunk) != dataset->rank) return false;
    for (int axis = 0; axis < dataset->rank; axis++)
        expected *= chunk[axis] ? (dataset->size[axis] + chunk[axis] - 1) / chunk[axis] : 1;
    return H5Dget_num_chunks(dataset->id, dataset->space, &written) >= 0 && written >= expected;
}

bool dataset_check_written(const Dataset *dataset, Error *error) {
    if (dataset->layout == H5D_VIRTUAL) return virtual_check_sources(dataset, error);
    if (dataset->layout == H5D_CHUNKED ? has_all_chunks(dataset) : H5Dget_storage_size(dataset->id) > 0) return true;
    return FAIL(error, STATUS_INPUT, "%s was never written, or only in part; the scan did not finish",
                dataset->name.text);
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

static Codec read_filter(const Dataset *dataset, int index, char *name, size_t name_bytes) {
    Codec codec = {0};
    unsigned flags = 0;
    codec.id = H5Pget_filter2(dataset->creation, (unsigned)index, &flags, &(size_t){CODEC_PARAMETERS}, codec.parameters,
                              name_bytes, name, NULL);
    return codec;
}

bool dataset_check_plugins(const Dataset *dataset, Error *error) {
    for (int i = 0; i < H5Pget_nfilters(dataset->creation); i++) {
        char name[64] = "";
        const int id = read_filter(dataset, i, name, sizeof name - 1).id;
        if (h5_provide_filter(id)) continue;
        const Plugin plugin = find_plugin(id, name);
        return FAIL(error, STATUS_INPUT,
                    "%s needs the HDF5 filter %d (%s), which is not available; install %s, and if need be set "
                    "HDF5_PLUGIN_PATH to the plug-in's folder",
                    dataset->name.text, id, plugin.name, plugin.package);
    }
    return true;
}

static bool is_ieee(hid_t type) {
    return H5Tequal(type, H5T_IEEE_F32LE) > 0 || H5Tequal(type, H5T_IEEE_F32BE) > 0 ||
           H5Tequal(type, H5T_IEEE_F64LE) > 0 || H5Tequal(type, H5T_IEEE_F64BE) > 0;
}

static bool is_half(hid_t type) {
    size_t sign = 0, exponent = 0, exponent_bits = 0, fraction = 0, fraction_bits = 0;
    return H5Tget_size(type) == 2 &&
           H5Tget_fields(type, &sign, &exponent, &exponent_bits, &fraction, &fraction_bits) >= 0 && sign == 15 &&
           exponent == 10 && exponent_bits == 5 && fraction_bits == 10 && H5Tget_ebias(type) == 15;
}

static bool read_sample(Storage *storage, Error *error) {
    const hid_t type = storage->dataset->type;
    const H5T_class_t kind = H5Tget_class(type);
    const size_t bytes = H5Tget_size(type);
    if ((kind != H5T_INTEGER && kind != H5T_FLOAT) || bytes == 0 || bytes > 16)
        return FAIL(error, STATUS_INPUT, "%s holds neither integers nor floating-point numbers; name another data set",
                    storage->dataset->name.text);
    if (H5Tget_precision(type) == 0 || H5Tget_precision(type) + (size_t)H5Tget_offset(type) > 8 * bytes)
        return FAIL(error, STATUS_INPUT, "%s has a damaged number type" DAMAGE_REMEDY, storage->dataset->name.text);
    const bool whole_bytes =
        (bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8) && H5Tget_precision(type) == 8 * bytes;
    storage->odd_type = kind == H5T_FLOAT ? !is_ieee(type) && !is_half(type) : !whole_bytes;
    const SampleKind integer = kind == H5T_INTEGER && H5Tget_sign(type) == H5T_SGN_2 ? SAMPLE_SIGNED : SAMPLE_UNSIGNED;
    storage->sample = storage->odd_type ? (Sample){SAMPLE_FLOAT, 4, false}
                                        : (Sample){kind == H5T_FLOAT ? SAMPLE_FLOAT : integer, (int)bytes,
                                                   H5Tget_order(type) != H5Tget_order(H5T_NATIVE_INT)};
    return true;
}

/* Returns whether all filters are built in. */
static bool read_chain(Storage *storage) {
    CodecChain *chain = &storage->chain;
    bool built_in = true;
    chain->count = clamp_int(H5Pget_nfilters(storage->dataset->creation), 0, MAX_CODECS);
    for (int i = 0; i < chain->count; i++) {
        chain->codecs[i] = read_filter(storage->dataset, i, NULL, 0);
        built_in = built_in && codec_name(chain->codecs[i].id);
    }
    return built_in;
}

static Stack *contiguous_stack_open(const Storage *storage, Error *error) {
    const Dataset *dataset = storage->dataset;
    const hsize_t stored = H5Dget_storage_size(dataset->id);
    const haddr_t offset = stored > 0 ? H5Dget_offset(dataset->id) : HADDR_UNDEF;
    const Sample sample = storage->odd_type ? (Sample){SAMPLE_UNSIGNED, 1, false} : storage->sample;
    const uint64_t *shape = storage->shape;
    if (stored > 0 && (offset > INT64_MAX || stored != shape[0] * shape[1] * shape[2] * H5Tget_size(dataset->type))) {
        error_set(error, STATUS_INPUT, "%s has a shape that does not fit its stored size" DAMAGE_REMEDY,
                  dataset->name.text);
        return NULL;
    }
    return plain_stack_open(dataset->name.text, h5_file_name(dataset->id).text, stored > 0 ? (int64_t)offset : -1,
                            shape, sample, storage->hold_files, error);
}

/* Compact pixels lie somewhere in the data set's header. The start of the file stands in for their place, so it is
 * their hash that identifies them. */
static Stack *compact_stack_open(const Storage *storage, Error *error) {
    const Dataset *dataset = storage->dataset;
    uint8_t bytes[1 << 16];
    const size_t count = (size_t)H5Sget_simple_extent_npoints(dataset->space), size = H5Tget_size(dataset->type);
    if (count > sizeof bytes / size || count * size != H5Dget_storage_size(dataset->id) ||
        H5Dread(dataset->id, dataset->type, H5S_ALL, H5S_ALL, H5P_DEFAULT, bytes) < 0) {
        error_set(error, STATUS_INPUT, "%s is damaged" DAMAGE_REMEDY, dataset->name.text);
        return NULL;
    }
    const Sample sample = storage->odd_type ? (Sample){SAMPLE_UNSIGNED, 1, false} : storage->sample;
    Stack *stack =
        plain_stack_open(dataset->name.text, h5_file_name(dataset->id).text, 0, storage->shape, sample, false, error);
    if (stack) stack->arrangement = XXH3_64bits(bytes, count * size);
    return stack;
}

Stack *dataset_stack(const Dataset *dataset, bool hold_files, Error *error) {
    if (dataset->rank != 2 && dataset->rank != 3) {
        error_set(error, STATUS_INPUT, "%s has %d dimension%s, but frames need 2 or 3; name another data set",
                  dataset->name.text, dataset->rank, dataset->rank == 1 ? "" : "s");
        return NULL;
    }
    const hsize_t *last = dataset->size + dataset->rank - 2;
    Storage storage = {.dataset = dataset,
                       .shape = {dataset->rank == 3 ? dataset->size[0] : 1, last[0], last[1]},
                       .hold_files = hold_files};
    if (!read_sample(&storage, error)) return NULL;
    if (dataset->layout == H5D_VIRTUAL) return virtual_stack_open(&storage, error);
    if (H5Pget_external_count(dataset->creation) > 0) return external_stack_open(&storage, error);
    const bool by_library = !read_chain(&storage) || storage.odd_type || dataset->layout == H5D_COMPACT;
    if (by_library && !dataset_check_plugins(dataset, error)) return NULL;
    Stack *stack = dataset->layout == H5D_CHUNKED   ? chunked_stack_open(&storage, error)
                   : dataset->layout == H5D_COMPACT ? compact_stack_open(&storage, error)
                                                    : contiguous_stack_open(&storage, error);
    return stack && by_library ? library_stack_open(&storage, stack, error) : stack;
}
