#include "methods/methods.h"

extern const MethodKind FILTERED_BACKPROJECTION;

/* The first that is wanted is used. The last is the default, and needs no `is_wanted`. */
static const MethodKind *const METHODS[] = {&FILTERED_BACKPROJECTION};

Method method_choose(const Input *input, const Geometry *geometry) {
    const MethodKind *const *kind = METHODS;
    while (kind + 1 < METHODS + COUNT_OF(METHODS) && !(*kind)->is_wanted(input->settings)) kind++;
    return (Method){.kind = *kind, .input = input, .geometry = geometry};
}

bool method_create(Method *method, Heap *heap, Error *error) {
    method->state = heap_allocate(heap, 1, method->kind->state_bytes, error);
    return method->state && method->kind->create(method, heap, error);
}

Method method_reserve(const Method *shared, int slab, Arena *arena) {
    Method own = *shared;
    own.state = arena_state(arena, shared->state, own.kind->state_bytes);
    if (own.state) own.kind->reserve(&own, slab, arena);
    return own;
}
