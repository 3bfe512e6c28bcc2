#include "methods/chunks.h"

bool filter_and_backproject(Device *device, FilterJob filter, BackprojectJob sum, Error *error) {
    const Backend *backend = device->backend;
    const PackedViews *packed = &filter.out;
    sum.in = *packed;
    for (int first = 0; first < packed->slots; first += packed->chunk_slots) {
        filter.slots = sum.slots = (Span){first, min_int(first + packed->chunk_slots, packed->slots)};
        sum.accumulate = first > 0;
        if (!backend->enter(device, "filter", error) || !backend->filter(device, &filter, error) ||
            !backend->enter(device, "backproject", error) || !backend->backproject(device, &sum, error))
            return false;
    }
    return true;
}
