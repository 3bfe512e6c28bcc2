/* The LZ4 filter, and the framing that bitshuffle shares with it. */
#include <limits.h>
#include <lz4.h>
#include <string.h>

#include "scan/codecs/transforms.h"

static bool take_big_endian(BlockStream *stream, int bytes, int64_t most, int64_t *value) {
    if (stream->end - stream->next < bytes) return false;
    uint64_t number = 0;
    for (int i = 0; i < bytes; i++) number = number << 8 | *stream->next++;
    if (number > (uint64_t)most) return false;
    *value = (int64_t)number;
    return true;
}

bool block_stream_open(const Decoding *decoding, BlockStream *stream) {
    *stream = (BlockStream){.next = decoding->in, .end = decoding->in + decoding->in_bytes};
    return take_big_endian(stream, 8, decoding->capacity, &stream->total_bytes) &&
           take_big_endian(stream, 4, UINT32_MAX, &stream->block_bytes);
}

bool block_stream_next(BlockStream *stream, const uint8_t **block, int64_t *stored_bytes) {
    if (!take_big_endian(stream, 4, INT_MAX, stored_bytes) || *stored_bytes > stream->end - stream->next) return false;
    *block = stream->next;
    stream->next += *stored_bytes;
    return true;
}

bool lz4_block_decode(const uint8_t *in, int64_t in_bytes, uint8_t *out, int64_t out_bytes) {
    return out_bytes <= INT_MAX &&
           LZ4_decompress_safe((const char *)in, (char *)out, (int)in_bytes, (int)out_bytes) == out_bytes;
}

int64_t undo_lz4(const Decoding *decoding) {
    BlockStream stream;
    if (!block_stream_open(decoding, &stream) || stream.block_bytes == 0) return DAMAGED;
    for (int64_t done = 0; done < stream.total_bytes; done += stream.block_bytes) {
        const int64_t bytes = min_int64(stream.block_bytes, stream.total_bytes - done);
        const uint8_t *block = NULL;
        int64_t stored = 0;
        if (!block_stream_next(&stream, &block, &stored)) return DAMAGED;
        if (stored == bytes) /* a block that did not shrink is stored as it is */
            memcpy(decoding->out + done, block, (size_t)bytes);
        else if (!lz4_block_decode(block, stored, decoding->out + done, bytes))
            return DAMAGED;
    }
    return stream.total_bytes;
}
