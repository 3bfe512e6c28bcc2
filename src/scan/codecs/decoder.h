/* A decoding thread's memory, which is kept from one chunk to the next and only grows. */
#pragma once

#include <stdlib.h>

#include "base/sizes.h"

typedef struct {
    uint8_t *bytes;
    int64_t capacity;
} Buffer;

/* Growing discards the content. */
MUST_CHECK static inline bool buffer_reserve(Buffer *buffer, int64_t bytes, Error *error) {
    if (buffer->bytes && bytes <= buffer->capacity) return true;
    free(buffer->bytes);
    buffer->bytes = allocate(max_int64(bytes, 1), 1, error);
    buffer->capacity = buffer->bytes ? bytes : 0;
    return buffer->bytes != NULL;
}

/* Starts zeroed. */
typedef struct {
    Buffer data, spare, block;
    struct libdeflate_decompressor *deflate;
    struct ZSTD_DCtx_s *zstd;
} Decoder;
