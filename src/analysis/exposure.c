#include "analysis/exposure.h"

bool examine_exposure(const Input *input, const RowBlock *sample, bool quiet, Exposure *exposure, Heap *heap,
                      Error *error) {
    (void)sample, (void)quiet;
    *exposure = (Exposure){.levels = heap_allocate(heap, input->selection.views, sizeof(float), error),
                           .odd = heap_allocate(heap, input->selection.views, sizeof(bool), error)};
    return exposure->levels && exposure->odd;
}
