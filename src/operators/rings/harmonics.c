#include "operators/rings/harmonics.h"

#include <stdlib.h>

#include "geometry/angles.h"

bool harmonics_create(const Selection *selection, double sigma, Harmonics *harmonics, Heap *heap, Error *error) {
    const int views = harmonics->views = selection->views;
    const int count = harmonics->count = (int)fmin(1 + ceil(8 * sigma), views);
    harmonics->analysis = heap_allocate(heap, (int64_t)views * count, sizeof(float), error);
    harmonics->synthesis = heap_allocate(heap, (int64_t)views * count, sizeof(float), error);
    const bool in_sequence = turns_scanned(selection->angles, views) > 0;
    Direction *directions = sort_directions(selection->angles, views, 2 * M_PI, error);
    const bool ok = harmonics->analysis && harmonics->synthesis && directions;
    for (int64_t k = 0; ok && k < count; k++) {
        const double share = k ? 2 * exp(-(double)(k * k) / (8 * sigma * sigma)) : 1;
        for (int rank = 0; rank < views; rank++) {
            const int64_t view = in_sequence ? rank : directions[rank].view;
            const double cosine = cos(M_PI * (double)k * (rank + 0.5) / views);
            harmonics->analysis[k * views + view] = (float)(cosine / views);
            harmonics->synthesis[view * count + k] = (float)(-share * cosine);
        }
    }
    free(directions);
    return ok;
}

void harmonics_reserve(Harmonics *harmonics, Arena *arena) {
    const int64_t bytes = (int64_t)harmonics->views * harmonics->count * (int64_t)sizeof(float);
    harmonics->analysis = arena_copy(arena, harmonics->analysis, bytes);
    harmonics->synthesis = arena_copy(arena, harmonics->synthesis, bytes);
}

bool harmonics_analyse(const Harmonics *harmonics, Device *device, const CorrectionJob *job, Planes amplitudes,
                       Error *error) {
    MixLinesJob mix = {.extent = job->extent,
                       .in = job->in,
                       .out = amplitudes,
                       .matrix = harmonics->analysis,
                       .in_lines = harmonics->views};
    mix.extent.lines = harmonics->count;
    return device->backend->mix_lines(device, &mix, error);
}

bool harmonics_subtract(const Harmonics *harmonics, Device *device, const CorrectionJob *job, Planes amplitudes,
                        Error *error) {
    const MixLinesJob mix = {.extent = job->extent,
                             .in = amplitudes,
                             .out = job->out,
                             .matrix = harmonics->synthesis,
                             .in_lines = harmonics->count,
                             .add = true};
    return device->backend->mix_lines(device, &mix, error);
}
