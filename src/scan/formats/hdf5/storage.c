
#include <xxhash.h>

#include "scan/formats/hdf5/storage.h"
#include "scan/stack/plain.h"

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

static bool read_number_type(Storage *storage, Error *error) {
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
    const NumberKind integer = kind == H5T_INTEGER && H5Tget_sign(type) == H5T_SGN_2 ? NUMBER_SIGNED : NUMBER_UNSIGNED;
    storage->number_type = (NumberType){.kind = kind == H5T_FLOAT ? NUMBER_FLOAT : integer,
                                        .bytes = (int)bytes,
                                        .swapped = H5Tget_order(type) != H5Tget_order(H5T_NATIVE_INT)};
    if (storage->odd_type) storage->number_type = (NumberType){.kind = NUMBER_FLOAT, .bytes = 4};
    return true;
}

/* Returns whether all filters are built in. */
static bool read_chain(Storage *storage) {
    CodecChain *chain = &storage->chain;
    bool built_in = true;
    chain->count = clamp_int(H5Pget_nfilters(storage->dataset->creation), 0, MAX_CODECS);
    for (int i = 0; i < chain->count; i++) {
        chain->codecs[i] = dataset_filter(storage->dataset, i, NULL, 0);
        built_in = built_in && codec_name(chain->codecs[i].id);
    }
    return built_in;
}

/* An odd type's bytes are only located, never converted, so any type that is no larger will do. */
static NumberType raw_type(const Storage *storage) {
    return storage->odd_type ? (NumberType){.kind = NUMBER_UNSIGNED, .bytes = 1} : storage->number_type;
}

static Stack *contiguous_stack_open(const Storage *storage, Error *error) {
    const Dataset *dataset = storage->dataset;
    const hsize_t bytes = H5Dget_storage_size(dataset->id);
    const haddr_t offset = bytes > 0 ? H5Dget_offset(dataset->id) : HADDR_UNDEF;
    const uint64_t *shape = storage->shape;
    if (bytes > 0 && (offset > INT64_MAX || bytes != shape[0] * shape[1] * shape[2] * H5Tget_size(dataset->type))) {
        error_set(error, STATUS_INPUT, "%s has a shape that does not fit its stored size" DAMAGE_REMEDY,
                  dataset->name.text);
        return NULL;
    }
    return plain_stack_open(dataset->name.text, h5_file_name(dataset->id).text, bytes > 0 ? (int64_t)offset : -1, shape,
                            raw_type(storage), storage->hold_files, error);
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
    Stack *stack = plain_stack_open(dataset->name.text, h5_file_name(dataset->id).text, 0, storage->shape,
                                    raw_type(storage), false, error);
    if (stack) stack->arrangement = XXH3_64bits(bytes, count * size);
    return stack;
}

static float read_fill(const Dataset *dataset) {
    double fill = 0;
    return H5Pget_fill_value(dataset->creation, H5T_NATIVE_DOUBLE, &fill) >= 0 ? (float)fill : 0;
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
    if (!read_number_type(&storage, error)) return NULL;
    if (dataset->layout == H5D_VIRTUAL) return virtual_stack_open(&storage, error);
    if (H5Pget_external_count(dataset->creation) > 0) return external_stack_open(&storage, error);
    const bool by_library = !read_chain(&storage) || storage.odd_type || dataset->layout == H5D_COMPACT;
    if (by_library && !dataset_check_plugins(dataset, error)) return NULL;
    Stack *stack = dataset->layout == H5D_CHUNKED   ? chunked_stack_open(&storage, error)
                   : dataset->layout == H5D_COMPACT ? compact_stack_open(&storage, error)
                                                    : contiguous_stack_open(&storage, error);
    if (stack) stack->fill = read_fill(dataset);
    return stack && by_library ? library_stack_open(&storage, stack, error) : stack;
}
