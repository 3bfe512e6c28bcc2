/* Chunk decoders. The first bytes choose two codecs, their parameters and the chunk's size. */
#include "scan/codecs/codecs.h"
#include "text_input.h"

enum { HEADER_BYTES = 12 };

static Codec choose_codec(const uint8_t *header) {
    static const int ids[] = {CODEC_DEFLATE, CODEC_SHUFFLE, CODEC_FLETCHER32, CODEC_LZF,
                              CODEC_BLOSC,   CODEC_LZ4,     CODEC_BITSHUFFLE, CODEC_ZSTD};
    const unsigned size = header[1] < 248 ? header[1] : UINT32_MAX >> (header[1] - 248);
    const unsigned block = header[2] < 248 ? header[2] : (UINT32_MAX << 3) >> (header[2] - 248);
    return (Codec){ids[header[0] % COUNT_OF(ids)], {size, 0, size, block, header[3] % 5U}};
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < HEADER_BYTES) return 0;
    const CodecChain chain = {1 + data[8] % 2, {choose_codec(data), choose_codec(data + 4)}};
    const int64_t stored_bytes = (int64_t)size - HEADER_BYTES, chunk_bytes = 1 + data[10] + 256 * data[11];
    Decoder decoder = {0};
    Error error;
    require(buffer_reserve(&decoder.data, stored_bytes, &error), "there is memory");
    memcpy(decoder.data.bytes, data + HEADER_BYTES, (size_t)stored_bytes);
    if (decoder_run(&decoder, &chain, data[9], stored_bytes, chunk_bytes, &error))
        require(decoder.data.capacity >= chunk_bytes, "the whole chunk is there");
    else
        require_message(&error, STATUS_INPUT);
    decoder_release(&decoder);
    return 0;
}
