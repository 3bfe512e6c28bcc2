/* Lends the built-in codecs to the HDF5 library, so that what it reads itself (angles, image keys, odd types) needs
 * no plug-in for them either. */
#include <string.h>

#include "scan/formats/hdf5/dataset.h"

/* The library does not tell a filter the size of its result, so ever larger ones are tried. Returns 0 on failure. */
static size_t undo(int id, size_t count, const unsigned *parameters, size_t bytes, size_t *capacity, void **buffer) {
    Codec codec = {.id = id};
    for (size_t i = 0; i < count && i < CODEC_PARAMETERS; i++) codec.parameters[i] = parameters[i];
    Decoder decoder = {0};
    Error error = {.status = STATUS_INPUT};
    int64_t produced = 0;
    bool ok = false;
    for (int64_t room = 4 * (int64_t)bytes + MEBIBYTE; !ok && error.status == STATUS_INPUT && room / 4 <= UINT32_MAX;
         room *= 4) {
        if (!buffer_reserve(&decoder.data, (int64_t)bytes, &error)) break;
        memcpy(decoder.data.bytes, *buffer, bytes);
        produced = (int64_t)bytes;
        ok = decoder_undo(&decoder, &codec, room, &produced, &error);
    }
    void *result = ok && produced > 0 ? H5allocate_memory((size_t)produced, false) : NULL;
    if (result) {
        H5free_memory(*buffer);
        *buffer = memcpy(result, decoder.data.bytes, (size_t)produced);
        *capacity = (size_t)produced;
    }
    decoder_release(&decoder);
    return result ? (size_t)produced : 0;
}

/* Nor does it tell a filter its own number. */
#define DEFINE_FILTER(name, id)                                                                                        \
    static size_t name(unsigned flags, size_t count, const unsigned parameters[], size_t bytes, size_t *capacity,      \
                       void **buffer) {                                                                                \
        return flags & H5Z_FLAG_REVERSE ? undo(id, count, parameters, bytes, capacity, buffer) : 0;                    \
    }

DEFINE_FILTER(lzf_filter, CODEC_LZF)
DEFINE_FILTER(blosc_filter, CODEC_BLOSC)
DEFINE_FILTER(lz4_filter, CODEC_LZ4)
DEFINE_FILTER(bitshuffle_filter, CODEC_BITSHUFFLE)
DEFINE_FILTER(zstd_filter, CODEC_ZSTD)

/* Whether the library can undo that filter: by itself, with a codec that this call lends it, or with a plug-in. */
static bool provide_filter(int id) {
    const H5Z_func_t filter = id == CODEC_LZF          ? lzf_filter
                              : id == CODEC_BLOSC      ? blosc_filter
                              : id == CODEC_LZ4        ? lz4_filter
                              : id == CODEC_BITSHUFFLE ? bitshuffle_filter
                              : id == CODEC_ZSTD       ? zstd_filter
                                                       : NULL;
    const H5Z_class2_t lent = {
        .version = H5Z_CLASS_T_VERS, .id = id, .decoder_present = 1, .name = codec_name(id), .filter = filter};
    return filter ? H5Zregister(&lent) >= 0 : H5Zfilter_avail(id) > 0;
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
        if (provide_filter(id)) continue;
        const Plugin plugin = find_plugin(id, name);
        return FAIL(error, STATUS_INPUT,
                    "%s needs the HDF5 filter %d (%s), which is not available; install %s, and if need be set "
                    "HDF5_PLUGIN_PATH to the plug-in's folder",
                    dataset->name.text, id, plugin.name, plugin.package);
    }
    return true;
}
