/* The table of methods. */
#pragma once

#include "methods/method.h"

/* The method without its state. With `separate_slices`, no slice depends on another. */
Method method_choose(MethodName name, const Input *input, const Geometry *geometry, const AutoValues *values,
                     bool separate_slices);

/* The views and sinograms that it needs for these voxels. It can say so before the centre is known. */
Footprint method_needs(const Method *method, Box voxels);

/* Once the geometry is complete. */
bool method_create(Method *method, Heap *heap, Error *error) MUST_CHECK;

/* One worker's copy. */
void method_reserve(const Method *shared, int slab, Arena *arena, Method *own);
