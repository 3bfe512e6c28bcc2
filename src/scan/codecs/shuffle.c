/* HDF5's shuffle filter stores byte 0 of every element, then byte 1, and so on. Bytes left over follow unchanged. */
#include <string.h>

#include "scan/codecs/transforms.h"

static inline void interleave(const uint8_t *restrict in, int64_t count, int64_t size, uint8_t *restrict out) {
    for (int64_t i = 0; i < count; i++)
        for (int64_t b = 0; b < size; b++) out[i * size + b] = in[b * count + i];
}

void interleave_bytes(const uint8_t *restrict in, int64_t count, int64_t size, uint8_t *restrict out) {
    /* A constant size lets the compiler vectorise. */
    switch (size) {
    case 1: memcpy(out, in, (size_t)count); break;
    case 2: interleave(in, count, 2, out); break;
    case 4: interleave(in, count, 4, out); break;
    case 8: interleave(in, count, 8, out); break;
    default: interleave(in, count, size, out);
    }
}

int64_t undo_shuffle(const Decoding *decoding) {
    const int64_t size = decoding->parameters[0];
    if (size == 0) return DAMAGED;
    const int64_t count = decoding->in_bytes / size, whole = count * size;
    interleave_bytes(decoding->in, count, size, decoding->out);
    memcpy(decoding->out + whole, decoding->in + whole, (size_t)(decoding->in_bytes - whole));
    return decoding->in_bytes;
}
