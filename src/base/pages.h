/* Large buffers, taken straight from the kernel so that freeing them gives the memory back at once. */
#pragma once

#include <stdint.h>

#include "base/pool.h"

/* Aligned for any vector. In huge pages where the kernel allows, which are ten times quicker to fault in and to pin. */
void *pages_allocate(int64_t bytes, Error *error) MUST_CHECK;
void pages_release(void *memory, int64_t bytes);

/* Faults the pages in on all threads. */
bool pages_touch(void *memory, int64_t bytes, Pool *pool, Error *error) MUST_CHECK;
