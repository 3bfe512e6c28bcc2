/* Large buffers, taken straight from the kernel so that freeing them gives the memory back at once. */
#pragma once

#include <stdint.h>

#include "base/pool.h"

/* Aligned for any vector. In huge pages where the kernel allows, which are ten times quicker to fault in and to pin. */
void *pages_allocate(int64_t bytes, Error *error) MUST_CHECK;
void pages_release(void *memory, int64_t bytes);

/* pages_allocate(), with each page faulted in by one thread of the pool. For a buffer that many threads fill: those
 * that meet at a fresh huge page each clear one, and all but one are thrown away. */
void *pages_allocate_touched(int64_t bytes, Pool *pool, Error *error) MUST_CHECK;
