/* Arrays that grow by doubling. */
#pragma once

#include "base/sizes.h"

/* `address` is that of the array's pointer. A failure leaves the array as it was. */
bool grow_array(void *address, int *capacity, size_t element_size, Error *error) MUST_CHECK;

/* Makes sure that array[count] exists. */
#define MAKE_ROOM(array, count, capacity, error)                                                                       \
    (((array) && (count) < (capacity)) || (grow_array(&(array), &(capacity), sizeof(*(array)), error) && (array)))
