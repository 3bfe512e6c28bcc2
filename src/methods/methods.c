#include "methods/methods.h"

extern const MethodKind FILTERED_BACKPROJECTION, FELDKAMP, SIRT, CGLS, TV_REGULARISED, COPY_SINOGRAMS;

static const MethodKind *const METHODS[] = {[METHOD_FBP] = &FILTERED_BACKPROJECTION,
                                            [METHOD_SIRT] = &SIRT,
                                            [METHOD_CGLS] = &CGLS,
                                            [METHOD_TV] = &TV_REGULARISED,
                                            [METHOD_SINOGRAMS] = &COPY_SINOGRAMS,
                                            [METHOD_FDK] = &FELDKAMP};

Method method_choose(MethodName name, const Input *input, const Geometry *geometry, const AutoValues *values,
                     bool separate_slices) {
    const MethodKind *kind = METHODS[name];
    const int given = input->settings->reconstruction.iterations,
              iterations = given && kind->iterations ? given : kind->iterations;
    return (Method){.kind = kind,
                    .input = input,
                    .geometry = geometry,
                    .values = values,
                    .iterations = iterations,
                    .reach = kind->couples_slices && !separate_slices ? iterations : 0};
}

Footprint method_needs(const Method *method, Box voxels) {
    voxels.slices = span_widened(voxels.slices, method->reach, method->geometry->grid.slices);
    return geometry_footprint(method->geometry, voxels);
}

bool method_create(Method *method, Heap *heap, Error *error) {
    method->state = heap_allocate(heap, 1, method->kind->state_bytes, error);
    return method->state && (!method->kind->create || method->kind->create(method, heap, error));
}

void method_reserve(const Method *shared, int slab, Arena *arena, Method *own) {
    *own = *shared;
    own->state = arena_state(arena, shared->state, own->kind->state_bytes);
    if (own->state && own->kind->reserve) own->kind->reserve(own, slab, arena);
}
