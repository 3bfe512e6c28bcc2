#include "scan/codecs/codecs.h"

#include <blosc.h>
#include <libdeflate.h>
#include <limits.h>
#include <lzf.h>
#include <zstd.h>

#include "scan/codecs/transforms.h"

static int64_t undo_deflate(const Decoding *decoding) {
    size_t produced = 0;
    const enum libdeflate_result result =
        libdeflate_zlib_decompress(decoding->decoder->deflate, decoding->in, (size_t)decoding->in_bytes, decoding->out,
                                   (size_t)decoding->capacity, &produced);
    return result == LIBDEFLATE_SUCCESS ? (int64_t)produced : DAMAGED;
}

static int64_t undo_zstd(const Decoding *decoding) {
    const size_t produced = ZSTD_decompressDCtx(decoding->decoder->zstd, decoding->out, (size_t)decoding->capacity,
                                                decoding->in, (size_t)decoding->in_bytes);
    return ZSTD_isError(produced) ? DAMAGED : (int64_t)produced;
}

static int64_t undo_blosc(const Decoding *decoding) {
    size_t claimed = 0;
    if (blosc_cbuffer_validate(decoding->in, (size_t)decoding->in_bytes, &claimed) != 0) return DAMAGED;
    if (claimed > (size_t)decoding->capacity) return DAMAGED;
    const int produced = blosc_decompress_ctx(decoding->in, decoding->out, claimed, 1);
    return produced > 0 ? produced : DAMAGED;
}

static int64_t undo_lzf(const Decoding *decoding) {
    if (decoding->in_bytes == 0 || decoding->in_bytes > UINT_MAX) return DAMAGED;
    const unsigned produced = lzf_decompress(decoding->in, (unsigned)decoding->in_bytes, decoding->out,
                                             (unsigned)min_int64(decoding->capacity, UINT_MAX));
    return produced > 0 ? (int64_t)produced : DAMAGED;
}

typedef struct {
    int id;
    const char *name;
    int64_t (*undo)(const Decoding *decoding); /* NULL for the checksum, which leaves the data in place */
} CodecKind;

static const CodecKind *find_kind(int id) {
    static const CodecKind kinds[] = {
        {CODEC_DEFLATE, "deflate", undo_deflate},
        {CODEC_SHUFFLE, "shuffle", undo_shuffle},
        {CODEC_FLETCHER32, "Fletcher32", NULL},
        {CODEC_LZF, "LZF", undo_lzf},
        {CODEC_BLOSC, "Blosc", undo_blosc},
        {CODEC_LZ4, "LZ4", undo_lz4},
        {CODEC_BITSHUFFLE, "bitshuffle", undo_bitshuffle},
        {CODEC_ZSTD, "zstd", undo_zstd},
    };
    for (int i = 0; i < COUNT_OF(kinds); i++)
        if (kinds[i].id == id) return &kinds[i];
    return NULL;
}

const char *codec_name(int id) {
    const CodecKind *kind = find_kind(id);
    return kind ? kind->name : NULL;
}

int64_t decoder_capacity(int64_t chunk_bytes) {
    return chunk_bytes + chunk_bytes / 8 + 4096;
}

static bool create_contexts(Decoder *decoder, Error *error) {
    if (!decoder->deflate) decoder->deflate = libdeflate_alloc_decompressor();
    if (!decoder->zstd) decoder->zstd = ZSTD_createDCtx();
    return (decoder->deflate && decoder->zstd) || FAIL(error, STATUS_FAILED, "not enough memory for a decompressor");
}

bool decoder_undo(Decoder *decoder, const Codec *codec, int64_t capacity, int64_t *bytes, Error *error) {
    const CodecKind *kind = find_kind(codec->id);
    if (!kind) return FAIL(error, STATUS_INPUT, "filter %d is not built in", codec->id);
    if (!kind->undo) {
        if (!fletcher32_matches(decoder->data.bytes, *bytes))
            return FAIL(error, STATUS_INPUT, "its Fletcher32 checksum does not match");
        *bytes -= 4;
        return true;
    }
    if (!create_contexts(decoder, error) || !buffer_reserve(&decoder->spare, capacity, error)) return false;
    const Buffer in = decoder->data, out = decoder->spare;
    *bytes = kind->undo(&(Decoding){.in = in.bytes,
                                    .in_bytes = *bytes,
                                    .out = out.bytes,
                                    .capacity = capacity,
                                    .parameters = codec->parameters,
                                    .decoder = decoder});
    decoder->data = out;
    decoder->spare = in;
    if (*bytes == OUT_OF_MEMORY) return FAIL(error, STATUS_FAILED, "not enough memory to decode %s", kind->name);
    return *bytes >= 0 || FAIL(error, STATUS_INPUT, "its %s data do not decode", kind->name);
}

bool decoder_run(Decoder *decoder, const CodecChain *chain, uint32_t skipped, int64_t stored_bytes, int64_t chunk_bytes,
                 Error *error) {
    const int64_t capacity = max_int64(decoder_capacity(chunk_bytes), stored_bytes);
    int64_t bytes = stored_bytes;
    for (int i = chain->count - 1; i >= 0; i--)
        if (!(skipped >> i & 1) && !decoder_undo(decoder, &chain->codecs[i], capacity, &bytes, error)) return false;
    if (bytes == chunk_bytes) return true;
    return FAIL(error, STATUS_INPUT, "it decodes to %lld bytes instead of %lld", (long long)bytes,
                (long long)chunk_bytes);
}

void decoder_release(Decoder *decoder) {
    free(decoder->data.bytes);
    free(decoder->spare.bytes);
    free(decoder->block.bytes);
    if (decoder->deflate) libdeflate_free_decompressor(decoder->deflate);
    ZSTD_freeDCtx(decoder->zstd);
    *decoder = (Decoder){0};
}
