/* Allocations that share one lifetime, and are freed together. A zeroed Heap is empty. */
#pragma once

#include "base/sizes.h"

typedef struct {
    struct Allocation *newest;
} Heap;

/* As allocate(). */
void *heap_allocate(Heap *heap, int64_t count, size_t element_size, Error *error) MUST_CHECK;
void heap_free(Heap *heap);
