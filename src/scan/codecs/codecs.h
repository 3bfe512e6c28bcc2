/* The HDF5 filters that are undone here, on any thread, outside the HDF5 library and its lock. */
#pragma once

#include "scan/codecs/decoder.h"

/* HDF5's registered filter numbers. */
enum {
    CODEC_DEFLATE = 1,
    CODEC_SHUFFLE = 2,
    CODEC_FLETCHER32 = 3,
    CODEC_LZF = 32000,
    CODEC_BLOSC = 32001,
    CODEC_LZ4 = 32004,
    CODEC_BITSHUFFLE = 32008,
    CODEC_ZSTD = 32015,
};

enum { MAX_CODECS = 32, CODEC_PARAMETERS = 8 };

typedef struct {
    int id;
    unsigned parameters[CODEC_PARAMETERS]; /* the filter's client data; zero where absent */
} Codec;

/* In the order in which the writer applied them. */
typedef struct {
    int count;
    Codec codecs[MAX_CODECS];
} CodecChain;

/* NULL for a filter that is not built in. */
const char *codec_name(int id);

/* The size of each of a decoder's two large buffers. No decoding of an undamaged chunk is larger. */
int64_t decoder_capacity(int64_t chunk_bytes);

/* One step: replaces the `bytes` in decoder->data by their decoding, of at most `capacity` >= *bytes. */
bool decoder_undo(Decoder *decoder, const Codec *codec, int64_t capacity, int64_t *bytes, Error *error) MUST_CHECK;

/* Takes `stored_bytes` from decoder->data and leaves exactly `chunk_bytes` there. Bit i of `skipped` says that the
 * writer left codec i out. Damage is STATUS_INPUT. */
bool decoder_run(Decoder *decoder, const CodecChain *chain, uint32_t skipped, int64_t stored_bytes, int64_t chunk_bytes,
                 Error *error) MUST_CHECK;
void decoder_release(Decoder *decoder);
