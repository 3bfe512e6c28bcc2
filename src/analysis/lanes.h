/* Vectors for the examination's loops over pixels. The number of lanes is fixed and there is no FMA, so every processor
 * gets the same sums. */
#pragma once

#include <stdint.h>
#include <string.h>

/* Compiles a function, with all that it calls in its file, also for AVX2. The loader chooses, and it does so before a
 * sanitizer is ready. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)
#define ALSO_FOR_AVX2 __attribute__((target_clones("avx2", "default"), flatten))
#else
#define ALSO_FOR_AVX2
#endif

/* The compiler may not reorder a sum of floats, so a loop that sums keeps one part in each lane. */
enum { LANES = 8 };
typedef float Lanes __attribute__((vector_size(LANES * sizeof(float)), aligned(sizeof(float)), may_alias));
typedef int32_t LaneBits __attribute__((vector_size(sizeof(Lanes))));

#define LANES_AT(values) (*(const Lanes *)(values))

/* For lines that are read across: an odd number of cache lines, so that they do not compete for one set of the cache.
 */
static inline int64_t lanes_pitch(int width) {
    return (int64_t)((width + 15) / 16 | 1) * 16;
}

static inline float lanes_total(const Lanes *lanes) {
    float total = 0;
    for (int lane = 0; lane < LANES; lane++) total += (*lanes)[lane];
    return total;
}

/* For sums, though they are zero already. A fresh page that is read before it is written faults twice, and the second
 * time interrupts every other core of the process. */
static inline void touch_sums(float *sums, int64_t count) {
    memset(sums, 0, (size_t)count * sizeof *sums);
}
