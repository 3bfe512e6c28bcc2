/* The chunk decoders against slow encoders written from the formats' definitions, on seeded random chunks. */
#include "scratch_files.h"

#include <blosc.h>
#include <hdf5.h>
#include <libdeflate.h>
#include <lz4.h>
#include <lzf.h>
#include <zstd.h>

#include "scan/codecs/codecs.h"

enum { MOST_BYTES = 20000, ROOM = 4 * MOST_BYTES, TRIALS = 400 };

typedef struct {
    uint8_t bytes[ROOM];
    int count;
} Bytes;

static void put(Bytes *out, const void *bytes, int count) {
    assert_true(count >= 0 && out->count + count <= ROOM);
    memcpy(out->bytes + out->count, bytes, (size_t)count);
    out->count += count;
}

static void put_big_endian(Bytes *out, int64_t value, int count) {
    while (count-- > 0) put(out, &(uint8_t){(uint8_t)(value >> 8 * count)}, 1);
}

static void put_block(Bytes *out, const uint8_t *block, int count, bool zstd, bool raw_unless_smaller) {
    char packed[ROOM];
    const int size = zstd ? (int)ZSTD_compress(packed, ROOM, block, (size_t)count, 1)
                          : LZ4_compress_default((const char *)block, packed, count, ROOM);
    const bool raw = raw_unless_smaller && size >= count;
    put_big_endian(out, raw ? count : size, 4);
    put(out, raw ? (const void *)block : packed, raw ? count : size);
}

static void shuffle(const Bytes *in, int size, Bytes *out) {
    const int count = in->count / size;
    for (int b = 0; b < size; b++)
        for (int i = 0; i < count; i++) put(out, &in->bytes[i * size + b], 1);
    put(out, in->bytes + out->count, in->count - out->count);
}

static void bitshuffle(const Bytes *in, const unsigned *parameters, Bytes *out) {
    const int size = (int)parameters[2], block = parameters[3] ? (int)parameters[3] : 8192 / size / 8 * 8;
    if (parameters[4]) put_big_endian(out, in->count, 8);
    if (parameters[4]) put_big_endian(out, (int64_t)block * size, 4);
    int done = 0;
    for (int count; (count = min_int(block, (in->count - done) / size / 8 * 8)) > 0; done += count * size) {
        uint8_t rows[ROOM] = {0};
        for (int bit = 0; bit < 8 * size; bit++)
            for (int i = 0; i < count; i++)
                rows[(bit * count + i) / 8] |=
                    (uint8_t)((in->bytes[done + i * size + bit / 8] >> bit % 8 & 1) << i % 8);
        if (parameters[4])
            put_block(out, rows, count * size, parameters[4] == 3, false);
        else
            put(out, rows, count * size);
    }
    put(out, in->bytes + done, in->count - done);
}

static void lz4(const Bytes *in, int block, Bytes *out) {
    put_big_endian(out, in->count, 8);
    put_big_endian(out, block, 4);
    for (int done = 0; done < in->count; done += block)
        put_block(out, in->bytes + done, min_int(block, in->count - done), false, true);
}

/* The HDF5 library appends the checksum, in a file in memory. */
static void fletcher32(const Bytes *in, Bytes *out) {
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS), creation = H5Pcreate(H5P_DATASET_CREATE);
    const hsize_t size = (hsize_t)in->count;
    H5Pset_fapl_core(access, 4096, false);
    H5Pset_chunk(creation, 1, &size);
    H5Pset_fletcher32(creation);
    const hid_t file = H5Fcreate("memory", H5F_ACC_TRUNC, H5P_DEFAULT, access),
                space = H5Screate_simple(1, &size, NULL);
    const hid_t dataset = H5Dcreate2(file, "bytes", H5T_NATIVE_UINT8, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    assert_true(H5Dwrite(dataset, H5T_NATIVE_UINT8, H5S_ALL, H5S_ALL, H5P_DEFAULT, in->bytes) >= 0 &&
                H5Dflush(dataset) >= 0);
#if H5_VERSION_GE(2, 0, 0)
    assert_true(H5Dread_chunk2(dataset, H5P_DEFAULT, &(hsize_t){0}, &(uint32_t){0}, out->bytes, &(size_t){ROOM}) >= 0);
#else
    assert_true(H5Dread_chunk(dataset, H5P_DEFAULT, &(hsize_t){0}, &(uint32_t){0}, out->bytes) >= 0);
#endif
    out->count = in->count + 4;
    const hid_t ids[] = {dataset, space, file, creation, access};
    for (int i = 0; i < COUNT_OF(ids); i++) H5Idec_ref(ids[i]);
}

static void encode(const Codec *codec, Bytes *bytes) {
    static Bytes in;
    in = *bytes;
    bytes->count = 0;
    const size_t size = (size_t)in.count;
    struct libdeflate_compressor *deflate = libdeflate_alloc_compressor(1);
    switch (codec->id) {
    case CODEC_SHUFFLE: shuffle(&in, (int)codec->parameters[0], bytes); break;
    case CODEC_BITSHUFFLE: bitshuffle(&in, codec->parameters, bytes); break;
    case CODEC_LZ4: lz4(&in, (int)codec->parameters[0], bytes); break;
    case CODEC_FLETCHER32: fletcher32(&in, bytes); break;
    case CODEC_DEFLATE:
        bytes->count = (int)libdeflate_zlib_compress(deflate, in.bytes, size, bytes->bytes, ROOM);
        break;
    case CODEC_ZSTD: bytes->count = (int)ZSTD_compress(bytes->bytes, ROOM, in.bytes, size, 1); break;
    case CODEC_LZF: bytes->count = (int)lzf_compress(in.bytes, (unsigned)size, bytes->bytes, ROOM); break;
    default: bytes->count = blosc_compress_ctx(5, 1, 2, size, in.bytes, bytes->bytes, ROOM, "lz4", 0, 1);
    }
    libdeflate_free_compressor(deflate);
    assert_true(bytes->count > 0);
}

static Codec random_codec(unsigned short seed[3]) {
    static const int ids[] = {CODEC_DEFLATE, CODEC_SHUFFLE, CODEC_FLETCHER32, CODEC_LZF,        CODEC_BLOSC,
                              CODEC_LZ4,     CODEC_ZSTD,    CODEC_BITSHUFFLE, CODEC_BITSHUFFLE, CODEC_BITSHUFFLE};
    static const unsigned compressions[] = {0, 2, 3};
    Codec codec = {ids[random_below(seed, COUNT_OF(ids))], {0}};
    codec.parameters[0] =
        (unsigned)(codec.id == CODEC_LZ4 ? 200 + random_below(seed, 9000) : 1 + random_below(seed, 9));
    codec.parameters[2] = (unsigned)(1 + random_below(seed, 8));
    codec.parameters[3] = random_below(seed, 2) ? 0 : 8 * (unsigned)(40 + random_below(seed, 100));
    codec.parameters[4] = compressions[random_below(seed, 3)];
    return codec;
}

/* All zeros and all ones are the two zeros of ones' complement, which Fletcher-32 must tell apart. */
static void random_chunk(unsigned short seed[3], Bytes *chunk) {
    static const int spreads[] = {1, 3, 256};
    const int spread = spreads[random_below(seed, 3)], flip = 255 * random_below(seed, 2);
    chunk->count = 1 + random_below(seed, random_below(seed, 4) ? MOST_BYTES : 70);
    for (int i = 0; i < chunk->count; i++) chunk->bytes[i] = (uint8_t)(random_below(seed, spread) ^ flip);
}

/* Fresh buffers of the exact size, so that the sanitizers see any overrun. */
static bool decodes_to(const CodecChain *chain, uint32_t skipped, const Bytes *stored, const Bytes *chunk) {
    Decoder decoder = {0};
    Error error;
    assert_true(buffer_reserve(&decoder.data, stored->count, &error));
    memcpy(decoder.data.bytes, stored->bytes, (size_t)stored->count);
    const bool ok = decoder_run(&decoder, chain, skipped, stored->count, chunk->count, &error);
    if (ok) assert_memory_equal(decoder.data.bytes, chunk->bytes, (size_t)chunk->count);
    if (!ok) assert_int_equal(error.status, STATUS_INPUT);
    decoder_release(&decoder);
    return ok;
}

static void chains_round_trip(void **state) {
    (void)state;
    unsigned short seed[3] = {1, 2, 3};
    static Bytes chunk, stored;
    for (int trial = 0; trial < TRIALS; trial++) {
        random_chunk(seed, &chunk);
        stored = chunk;
        CodecChain chain = {.count = 1 + random_below(seed, 3)};
        const uint32_t skipped = random_below(seed, 4) ? 0 : (uint32_t)random_below(seed, 8);
        for (int i = 0; i < chain.count; i++) {
            chain.codecs[i] = random_codec(seed);
            if (!(skipped >> i & 1)) encode(&chain.codecs[i], &stored);
        }
        assert_true(decodes_to(&chain, skipped, &stored, &chunk));
    }
}

static void a_chunk_cut_short_is_refused(void **state) {
    (void)state;
    unsigned short seed[3] = {4, 5, 6};
    static Bytes chunk, stored;
    for (int trial = 0; trial < TRIALS; trial++) {
        random_chunk(seed, &chunk);
        stored = chunk;
        const CodecChain chain = {1, {random_codec(seed)}};
        encode(&chain.codecs[0], &stored);
        stored.count = random_below(seed, stored.count);
        assert_false(decodes_to(&chain, 0, &stored, &chunk));
    }
}

static void fletcher32_notices_any_flipped_bit(void **state) {
    (void)state;
    unsigned short seed[3] = {7, 8, 9};
    static Bytes chunk, stored;
    const CodecChain chain = {1, {{CODEC_FLETCHER32, {0}}}};
    for (int trial = 0; trial < TRIALS; trial++) {
        random_chunk(seed, &chunk);
        stored = chunk;
        encode(&chain.codecs[0], &stored);
        assert_true(decodes_to(&chain, 0, &stored, &chunk));
        stored.bytes[random_below(seed, stored.count)] ^= (uint8_t)(1 << random_below(seed, 8));
        assert_false(decodes_to(&chain, 0, &stored, &chunk));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(chains_round_trip),
                                       cmocka_unit_test(a_chunk_cut_short_is_refused),
                                       cmocka_unit_test(fletcher32_notices_any_flipped_bit)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
