/* Limits, small helpers and checked allocation. Counts are `int`; offsets and byte sizes are `int64_t`. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

enum {
    MAX_COLUMNS = 1 << 16,
    MAX_ROWS = 1 << 20,
    MAX_FRAMES = 1 << 20, /* views, flats and darks together; also files and pages */
    MAX_SLICE_SIZE = 1 << 17,
    MAX_PATH_BYTES = 4096,
};

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define MEBIBYTE ((int64_t)1 << 20)

#ifdef __CUDACC__
#define SHARED_INLINE static inline __host__ __device__
#else
#define SHARED_INLINE static inline
#endif

SHARED_INLINE int min_int(int a, int b) {
    return a < b ? a : b;
}

SHARED_INLINE int max_int(int a, int b) {
    return a > b ? a : b;
}

SHARED_INLINE int clamp_int(int value, int least, int most) {
    return min_int(max_int(value, least), most);
}

SHARED_INLINE int divide_up(int value, int divisor) {
    return (value + divisor - 1) / divisor;
}

SHARED_INLINE int round_up(int value, int multiple) {
    return divide_up(value, multiple) * multiple;
}

SHARED_INLINE int64_t min_int64(int64_t a, int64_t b) {
    return a < b ? a : b;
}

SHARED_INLINE int64_t max_int64(int64_t a, int64_t b) {
    return a > b ? a : b;
}

/* Unlike fminf() and fmaxf() these are one instruction on x86. Neither value may be NaN. */
SHARED_INLINE float min_float(float a, float b) {
    return a < b ? a : b;
}

SHARED_INLINE float max_float(float a, float b) {
    return a > b ? a : b;
}

static inline int64_t round_up_int64(int64_t value, int64_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

/* Zeroed memory for free(), or NULL with STATUS_FAILED when it is lacking or the size overflows. */
void *allocate(int64_t count, size_t element_size, Error *error) MUST_CHECK;

/* "1.5 GiB", for messages: `format_bytes(n).text`. */
typedef struct {
    char text[32];
} ByteText;
ByteText format_bytes(int64_t bytes);
