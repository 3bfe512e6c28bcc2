/* How much two profiles differ. */
#pragma once

#include <stddef.h>

enum { MOST_INTERLEAVED = 32 };

/* The variance of a - b, summed over so many `profiles`, whose values alternate so that vectors run across them. Taking
 * the mean out makes it blind to the beam's level. */
static inline float variances_between(const float *a, const float *b, int count, int profiles) {
    float sums[MOST_INTERLEAVED] = {0}, squares[MOST_INTERLEAVED] = {0}, total = 0;
    for (ptrdiff_t i = 0; i < count; i++)
        for (int j = 0; j < profiles; j++) {
            const float difference = a[i * profiles + j] - b[i * profiles + j] - (a[j] - b[j]);
            sums[j] += difference;
            squares[j] += difference * difference;
        }
    for (int j = 0; j < profiles; j++) squares[j] = (squares[j] - sums[j] * sums[j] / (float)count) / (float)count;
    for (int j = 0; j < profiles; j++) total += squares[j];
    return total;
}
