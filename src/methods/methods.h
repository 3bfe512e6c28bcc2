/* The table of methods. */
#pragma once

#include "methods/method.h"

/* The one that the settings ask for, without its state. */
Method method_choose(const Input *input, const Geometry *geometry);

/* Once the geometry is complete. */
bool method_create(Method *method, Heap *heap, Error *error) MUST_CHECK;

/* One worker's copy. */
Method method_reserve(const Method *shared, int slab, Arena *arena);
