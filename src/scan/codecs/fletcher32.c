/* HDF5's Fletcher-32: two running sums of big-endian 16-bit words in ones' complement, stored little-endian. */
#include "scan/codecs/transforms.h"

enum { WORDS_PER_BLOCK = 256 }; /* a block's weighted sum stays below 2^32 */

/* Modulo 65535, where only a sum of zeros gives 0. */
static uint64_t fold(uint64_t sum) {
    return sum == 0 ? 0 : (sum - 1) % 65535 + 1;
}

static uint32_t fletcher32(const uint8_t *data, int64_t bytes) {
    uint64_t low = 0, high = 0;
    for (int64_t done = 0; done < bytes / 2; done += WORDS_PER_BLOCK) {
        const uint32_t count = (uint32_t)min_int64(WORDS_PER_BLOCK, bytes / 2 - done);
        const uint8_t *block = data + 2 * done;
        uint32_t sum = 0, weighted = 0;
        for (size_t i = 0; i < count; i++) {
            const uint32_t word = (uint32_t)block[2 * i] << 8 | block[2 * i + 1];
            sum += word;
            weighted += (count - (uint32_t)i) * word;
        }
        high = fold(high + count * low + weighted);
        low = fold(low + sum);
    }
    if (bytes % 2) {
        low = fold(low + ((uint64_t)data[bytes - 1] << 8));
        high = fold(high + low);
    }
    return (uint32_t)(high << 16 | low);
}

bool fletcher32_matches(const uint8_t *data, int64_t bytes) {
    if (bytes < 4) return false;
    uint32_t stored = 0;
    for (int i = 1; i <= 4; i++) stored = stored << 8 | data[bytes - i];
    return stored == fletcher32(data, bytes - 4);
}
