/* The least length of at least `least` that FFT libraries handle at full speed. */
#pragma once

#include <limits.h>

#include "base/sizes.h"

static inline int fast_fft_length(int least) {
    static const int odd_factors[] = {1, 3, 5, 7, 9};
    int best = INT_MAX;
    for (int i = 0; i < COUNT_OF(odd_factors); i++) {
        int length = 4 * odd_factors[i];
        while (length < least) length *= 2;
        best = min_int(best, length);
    }
    return best;
}
