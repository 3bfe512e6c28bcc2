/* Every random number is a hash of its place, so threads do not change the scan. */
#pragma once

#include "sample.h"

static inline uint32_t hash(uint32_t x) {
    x = (x ^ (x >> 16)) * 0x85ebca6bU;
    x = (x ^ (x >> 13)) * 0xc2b2ae35U;
    return x ^ (x >> 16);
}

static inline uint32_t mix(uint32_t key, int value) {
    return hash(key + 0x9e3779b9U * (uint32_t)(value + 1));
}

static inline double uniform(uint32_t bits) {
    return bits / 4294967296.0;
}

/* The sum of four uniform bytes, scaled to variance 1. */
static inline float nearly_normal(uint32_t bits) {
    const int sum = (int)((bits & 255) + (bits >> 8 & 255) + (bits >> 16 & 255) + (bits >> 24));
    return (float)(sum - 510) * (1 / 147.8F);
}

/* Each kind of frame has a stream of numbers too. */
enum { STREAM_STRIPES = FRAME_KINDS, STREAM_JITTER };

static inline uint32_t stream_key(const Sample *sample, int stream, int index) {
    return mix(mix(hash((uint32_t)sample->seed), stream), index);
}
