/* The bitshuffle filter. A block of n elements is stored as rows of n bits: bit 0 of byte 0 of every element, then
 * bit 1, and so on; each block may then be compressed. Up to seven last elements follow unchanged. */
#include <string.h>
#include <zstd.h>

#include "scan/codecs/transforms.h"

enum { PARAMETER_ELEMENT_SIZE = 2, PARAMETER_BLOCK_ELEMENTS = 3, PARAMETER_COMPRESSION = 4 };
enum { COMPRESSION_NONE = 0, COMPRESSION_LZ4 = 2, COMPRESSION_ZSTD = 3 };

/* Exchanges the bits of `high` under `mask` with the bits of `low` that lie `shift` places further up. */
static inline void exchange_bits(uint8_t *low, uint8_t *high, int shift, uint8_t mask) {
    const uint8_t difference = (uint8_t)(((*low >> shift) ^ *high) & mask);
    *high ^= difference;
    *low ^= (uint8_t)(difference << shift);
}

/* Bit k of out[8 i + m] is bit m of byte i of row k: 8 x 8 transposes, written so that they vectorise over i. */
static void transpose_bit_rows(const uint8_t *restrict rows, int64_t row_bytes, uint8_t *restrict out) {
    for (int64_t i = 0; i < row_bytes; i++) {
        uint8_t square[8];
        for (int k = 0; k < 8; k++) square[k] = rows[k * row_bytes + i];
        for (int k = 0; k < 4; k++) exchange_bits(&square[k], &square[k + 4], 4, 0x0f);
        for (int k = 0; k < 4; k++) exchange_bits(&square[k + (k & 2)], &square[k + (k & 2) + 2], 2, 0x33);
        for (int k = 0; k < 8; k += 2) exchange_bits(&square[k], &square[k + 1], 1, 0x55);
        for (int m = 0; m < 8; m++) out[8 * i + m] = square[m];
    }
}

/* The next `bytes` of bit rows, in the input or unpacked into `space`; NULL if they are damaged. */
static const uint8_t *next_block(const Decoding *decoding, BlockStream *stream, int64_t bytes, uint8_t *space) {
    const unsigned compression = decoding->parameters[PARAMETER_COMPRESSION];
    const uint8_t *block = stream->next;
    if (compression == COMPRESSION_NONE) {
        stream->next += bytes;
        return block;
    }
    int64_t stored = 0;
    if (!block_stream_next(stream, &block, &stored)) return NULL;
    if (compression == COMPRESSION_LZ4) return lz4_block_decode(block, stored, space, bytes) ? space : NULL;
    if (compression != COMPRESSION_ZSTD) return NULL;
    const size_t produced = ZSTD_decompressDCtx(decoding->decoder->zstd, space, (size_t)bytes, block, (size_t)stored);
    return produced == (size_t)bytes ? space : NULL;
}

static bool open_stream(const Decoding *decoding, int64_t size, BlockStream *stream) {
    if (decoding->parameters[PARAMETER_COMPRESSION] == COMPRESSION_NONE)
        *stream = (BlockStream){decoding->in, decoding->in + decoding->in_bytes, decoding->in_bytes,
                                size * decoding->parameters[PARAMETER_BLOCK_ELEMENTS]};
    else if (!block_stream_open(decoding, stream))
        return false;
    if (stream->block_bytes == 0) stream->block_bytes = size * max_int64(8192 / size / 8 * 8, 128);
    return stream->block_bytes % (8 * size) == 0;
}

int64_t undo_bitshuffle(const Decoding *decoding) {
    const int64_t size = decoding->parameters[PARAMETER_ELEMENT_SIZE];
    BlockStream stream;
    if (size == 0 || size > INT32_MAX || !open_stream(decoding, size, &stream)) return DAMAGED;
    const int64_t rest = stream.total_bytes % (8 * size), shuffled = stream.total_bytes - rest;
    Error ignored;
    if (!buffer_reserve(&decoding->decoder->block, min_int64(stream.block_bytes, shuffled), &ignored))
        return OUT_OF_MEMORY;
    uint8_t *byte_rows = decoding->decoder->block.bytes;
    for (int64_t done = 0; done < shuffled; done += stream.block_bytes) {
        const int64_t bytes = min_int64(stream.block_bytes, shuffled - done), count = bytes / size;
        const uint8_t *bit_rows = next_block(decoding, &stream, bytes, decoding->out + done);
        if (!bit_rows) return DAMAGED;
        for (int64_t b = 0; b < size; b++) transpose_bit_rows(bit_rows + b * count, count / 8, byte_rows + b * count);
        interleave_bytes(byte_rows, count, size, decoding->out + done);
    }
    if (stream.end - stream.next < rest) return DAMAGED;
    memcpy(decoding->out + shuffled, stream.next, (size_t)rest);
    return stream.total_bytes;
}
