#include "scan/formats/hdf5/filters.h"

#include <hdf5.h>
#include <string.h>

#include "scan/codecs/codecs.h"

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

bool h5_provide_filter(int id) {
    static const struct {
        int id;
        H5Z_func_t function;
    } filters[] = {{CODEC_LZF, lzf_filter},
                   {CODEC_BLOSC, blosc_filter},
                   {CODEC_LZ4, lz4_filter},
                   {CODEC_BITSHUFFLE, bitshuffle_filter},
                   {CODEC_ZSTD, zstd_filter}};
    for (int i = 0; i < COUNT_OF(filters); i++)
        if (filters[i].id == id)
            return H5Zregister(&(H5Z_class2_t){.version = H5Z_CLASS_T_VERS,
                                               .id = id,
                                               .decoder_present = 1,
                                               .name = codec_name(id),
                                               .filter = filters[i].function}) >= 0;
    return H5Zfilter_avail(id) > 0;
}
