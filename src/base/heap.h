/* Allocations that share one lifetime, and are freed together. A zeroed Heap is empty. */
#ifndef RECON_BASE_HEAP_H
#define RECON_BASE_HEAP_H

#include "base/sizes.h"

typedef struct {
    struct Allocation *newest;
} Heap;

/* As allocate(). */
void *heap_allocate(Heap *heap, int64_t count, size_t element_size, Error *error) MUST_CHECK;
void heap_free(Heap *heap);

#endif
