/* The single steps behind decoder_run(). Each returns the bytes it produced, or DAMAGED. */
#pragma once

#include "scan/codecs/decoder.h"

enum { DAMAGED = -1, OUT_OF_MEMORY = -2 };

typedef struct {
    const uint8_t *in;
    int64_t in_bytes;
    uint8_t *out;
    int64_t capacity; /* at least in_bytes */
    const unsigned *parameters;
    Decoder *decoder;
} Decoding;

int64_t undo_shuffle(const Decoding *decoding);
int64_t undo_bitshuffle(const Decoding *decoding);
int64_t undo_lz4(const Decoding *decoding);

/* Whether the last four of `bytes` are the Fletcher-32 sum of the others. */
bool fletcher32_matches(const uint8_t *data, int64_t bytes);

/* out[i * size + b] = in[b * count + i] */
void interleave_bytes(const uint8_t *restrict in, int64_t count, int64_t size, uint8_t *restrict out);

/* The LZ4 and bitshuffle filters share a framing: the decoded size (8 bytes) and the block size (4), then each
 * block after its stored size (4), all big-endian. */
typedef struct {
    const uint8_t *next, *end;
    int64_t total_bytes, block_bytes;
} BlockStream;

bool block_stream_open(const Decoding *decoding, BlockStream *stream);
bool block_stream_next(BlockStream *stream, const uint8_t **block, int64_t *stored_bytes);
bool lz4_block_decode(const uint8_t *in, int64_t in_bytes, uint8_t *out, int64_t out_bytes);
