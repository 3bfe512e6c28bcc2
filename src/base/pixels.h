/* What reads of a scan deliver, in the host's byte order. Every other stored type becomes float32. */
#pragma once

#include "base/sizes.h"

typedef enum { PIXEL_UINT8, PIXEL_UINT16, PIXEL_FLOAT32 } PixelType;

SHARED_INLINE int pixel_bytes(PixelType type) {
    return type == PIXEL_UINT8 ? 1 : type == PIXEL_UINT16 ? 2 : 4;
}

SHARED_INLINE float pixel_value(const void *pixels, PixelType type, int64_t at) {
    return type == PIXEL_UINT16  ? (float)((const uint16_t *)pixels)[at]
           : type == PIXEL_UINT8 ? (float)((const uint8_t *)pixels)[at]
                                 : ((const float *)pixels)[at];
}

/* `count` pixels that lie `step` apart. Each type has its own loop, which then runs in vectors. */
static inline void pixels_to_floats(const void *pixels, PixelType type, int64_t first, int64_t step, int count,
                                    float *values) {
    if (type == PIXEL_UINT16)
        for (int i = 0; i < count; i++) values[i] = pixel_value(pixels, PIXEL_UINT16, first + i * step);
    else if (type == PIXEL_UINT8)
        for (int i = 0; i < count; i++) values[i] = pixel_value(pixels, PIXEL_UINT8, first + i * step);
    else
        for (int i = 0; i < count; i++) values[i] = pixel_value(pixels, PIXEL_FLOAT32, first + i * step);
}
