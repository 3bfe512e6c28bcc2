/* Allocations that share one lifetime, and are freed together. A zeroed Heap is empty. */
#pragma once

#include "base/sizes.h"

typedef struct {
    struct Allocation *newest;
} Heap;

/* Takes over memory from malloc(), also after a failure. Passes on NULL. */
void *heap_keep(Heap *heap, void *memory, Error *error) MUST_CHECK;

/* As allocate(). */
void *heap_allocate(Heap *heap, int64_t count, size_t element_size, Error *error) MUST_CHECK;
void heap_free(Heap *heap);
