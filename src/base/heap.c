#include "base/heap.h"

#include <stdlib.h>

typedef struct Allocation {
    struct Allocation *older;
    void *memory;
} Allocation;

void *heap_allocate(Heap *heap, int64_t count, size_t element_size, Error *error) {
    Allocation *allocation = allocate(1, sizeof *allocation, error);
    if (!allocation) return NULL;
    *allocation = (Allocation){.older = heap->newest, .memory = allocate(count, element_size, error)};
    heap->newest = allocation;
    return allocation->memory;
}

void heap_free(Heap *heap) {
    while (heap->newest) {
        Allocation *allocation = heap->newest;
        heap->newest = allocation->older;
        free(allocation->memory);
        free(allocation);
    }
}
