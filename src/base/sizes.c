#include "base/sizes.h"

#include <stdio.h>
#include <stdlib.h>

void *allocate(int64_t count, size_t element_size, Error *error) {
    void *memory = count < 0 ? NULL : calloc((size_t)max_int64(count, 1), element_size ? element_size : 1);
    if (!memory)
        error_set(error, STATUS_FAILED, "not enough memory for %lld values of %zu bytes; lower run.host_memory",
                  (long long)count, element_size);
    return memory;
}

ByteText format_bytes(int64_t bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
    double value = (double)bytes;
    int unit = 0;
    for (; value >= 1024 && unit + 1 < COUNT_OF(units); unit++) value /= 1024;
    ByteText result;
    snprintf(result.text, sizeof result.text, "%.*f %s", unit ? 1 : 0, value, units[unit]);
    return result;
}
