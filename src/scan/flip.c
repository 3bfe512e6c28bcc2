#include "scan/flip.h"

typedef struct {
    const Scan *scan;
    uint8_t *pixels;
    PixelType type;
    int rows;
} Flipping;

/* Swaps `count` pixels from `first` upwards with as many from `last` downwards. A loop for each type vectorises. */
#define SWAP_ENDS(Pixel, first, last, count)                                                                           \
    for (int i = 0; i < (count); i++) {                                                                                \
        const Pixel kept = ((Pixel *)(first))[i];                                                                      \
        ((Pixel *)(first))[i] = ((Pixel *)(last))[-i];                                                                 \
        ((Pixel *)(last))[-i] = kept;                                                                                  \
    }

static void swap_ends(void *restrict first, void *restrict last, PixelType type, int count) {
    if (type == PIXEL_UINT8) SWAP_ENDS(uint8_t, first, last, count)
    if (type == PIXEL_UINT16) SWAP_ENDS(uint16_t, first, last, count)
    if (type == PIXEL_FLOAT32) SWAP_ENDS(float, first, last, count)
}

static void swap_lines(uint8_t *restrict a, uint8_t *restrict b, int64_t bytes) {
    for (int64_t i = 0; i < bytes; i++) {
        const uint8_t kept = a[i];
        a[i] = b[i];
        b[i] = kept;
    }
}

static bool flip_frame(void *context, int frame, int thread, Error *error) {
    (void)thread, (void)error;
    const Flipping *flipping = context;
    const Scan *scan = flipping->scan;
    const int rows = flipping->rows, size = pixel_bytes(flipping->type);
    const int64_t line = (int64_t)scan->columns * size;
    uint8_t *pixels = flipping->pixels + line * rows * frame;
    for (int row = 0; scan_flips(scan, FLIP_HORIZONTAL) && row < rows; row++)
        swap_ends(pixels + row * line, pixels + (row + 1) * line - size, flipping->type, scan->columns / 2);
    for (int row = 0; scan_flips(scan, FLIP_VERTICAL) && row < rows / 2; row++)
        swap_lines(pixels + row * line, pixels + (rows - 1 - row) * line, line);
    return true;
}

bool flip_frames(const Scan *scan, void *pixels, PixelType type, int frames, int rows, Pool *pool, Error *error) {
    return scan->flip == FLIP_NONE || pool_run(pool, frames, flip_frame, &(Flipping){scan, pixels, type, rows}, error);
}
