#include "base/heap.h"

#include <stdlib.h>

typedef struct Allocation {
    struct Allocation *older;
    void *memory;
} Allocation;

void *heap_keep(Heap *heap, void *memory, Error *error) {
    Allocation *allocation = memory ? allocate(1, sizeof *allocation, error) : NULL;
    if (!allocation) {
        free(memory);
        return NULL;
    }
    *allocation = (Allocation){.older = heap->newest, .memory = memory};
    heap->newest = allocation;
    return memory;
}

void *heap_allocate(Heap *heap, int64_t count, size_t element_size, Error *error) {
    return heap_keep(heap, allocate(count, element_size, error), error);
}

void heap_free(Heap *heap) {
    while (heap->newest) {
        Allocation *allocation = heap->newest;
        heap->newest = allocation->older;
        free(allocation->memory);
        free(allocation);
    }
}
