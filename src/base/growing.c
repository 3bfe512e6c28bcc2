#include "base/growing.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

bool grow_array(void *address, int *capacity, size_t element_size, Error *error) {
    void *array = NULL;
    memcpy(&array, address, sizeof array);
    const int64_t wanted = max_int64(2 * (int64_t)*capacity, 1);
    array = wanted <= INT_MAX ? reallocarray(array, (size_t)wanted, element_size) : NULL;
    if (!array) return FAIL(error, STATUS_FAILED, "not enough memory for a list of %lld items", (long long)wanted);
    memcpy(address, &array, sizeof array);
    *capacity = (int)wanted;
    return true;
}
