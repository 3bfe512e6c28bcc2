#include "operators/taps.h"

bool taps_gaussian(double sigma, double epsilon, Taps *taps, Heap *heap, Error *error) {
    taps->radius = (int)ceil(sigma * sqrt(-2 * log(epsilon)));
    taps->values = heap_allocate(heap, 2 * taps->radius + 1, sizeof(float), error);
    if (!taps->values) return false;
    double sum = 0;
    for (int i = -taps->radius; i <= taps->radius; i++) sum += exp(-0.5 * (i / sigma) * (i / sigma));
    for (int i = -taps->radius; i <= taps->radius; i++)
        taps->values[i + taps->radius] = (float)(exp(-0.5 * (i / sigma) * (i / sigma)) / sum);
    return true;
}

void taps_reserve(Taps *taps, Arena *arena) {
    taps->values = arena_copy(arena, taps->values, (2 * taps->radius + 1) * (int64_t)sizeof(float));
}
