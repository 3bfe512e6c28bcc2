#include "operators/rings/harmonics.h"

#include <stdlib.h>

#include "geometry/angles.h"

static double cosine(int harmonic, int index, int count) {
    return cos(M_PI * harmonic * (index + 0.5) / count);
}

/* `at_views` has room for a number for each view. */
static void add_harmonic(Harmonics *harmonics, int k, double damping, const int *ranks, double *at_views) {
    const int views = harmonics->views, count = harmonics->count;
    for (int view = 0; view < views; view++) at_views[view] = (k ? 2 : 1) * cosine(k, ranks[view], views);
    for (int64_t line = 0; line < count; line++) {
        const double at_line = cosine(k, (int)line, count);
        for (int64_t view = 0; view < views; view++) {
            harmonics->analysis[line * views + view] += (float)(damping * at_line * at_views[view] / views);
            harmonics->synthesis[view * count + line] -= (float)(at_line * at_views[view] / count);
        }
    }
}

bool harmonics_create(const Selection *selection, double sigma, Harmonics *harmonics, Heap *heap, Error *error) {
    const int views = harmonics->views = selection->views;
    const int count = harmonics->count = (int)fmin(1 + ceil(8 * sigma), views);
    harmonics->analysis = heap_allocate(heap, (int64_t)views * count, sizeof(float), error);
    harmonics->synthesis = heap_allocate(heap, (int64_t)views * count, sizeof(float), error);
    int *ranks = heap_allocate(heap, views, sizeof *ranks, error);
    double *at_views = heap_allocate(heap, views, sizeof *at_views, error);
    const bool in_sequence = turns_scanned(selection->angles, views) > 0;
    Direction *directions = sort_directions(selection->angles, views, 2 * M_PI, error);
    const bool ok = harmonics->analysis && harmonics->synthesis && ranks && at_views && directions;
    for (int rank = 0; ok && rank < views; rank++) ranks[in_sequence ? rank : directions[rank].view] = rank;
    for (int k = 0; ok && k < count; k++)
        add_harmonic(harmonics, k, exp(-0.125 * (k / sigma) * (k / sigma)), ranks, at_views);
    free(directions);
    return ok;
}

void harmonics_reserve(Harmonics *harmonics, Arena *arena) {
    const int64_t bytes = (int64_t)harmonics->views * harmonics->count * (int64_t)sizeof(float);
    harmonics->analysis = arena_copy(arena, harmonics->analysis, bytes);
    harmonics->synthesis = arena_copy(arena, harmonics->synthesis, bytes);
}

bool harmonics_analyse(const Harmonics *harmonics, Device *device, const CorrectionJob *job, Planes lines,
                       Error *error) {
    MixLinesJob mix = {.extent = job->extent,
                       .in = job->in,
                       .out = lines,
                       .matrix = harmonics->analysis,
                       .in_lines = harmonics->views};
    mix.extent.lines = harmonics->count;
    return device->backend->mix_lines(device, &mix, error);
}

bool harmonics_subtract(const Harmonics *harmonics, Device *device, const CorrectionJob *job, Planes lines,
                        Error *error) {
    const MixLinesJob mix = {.extent = job->extent,
                             .in = lines,
                             .out = job->out,
                             .matrix = harmonics->synthesis,
                             .in_lines = harmonics->count,
                             .add = true};
    return device->backend->mix_lines(device, &mix, error);
}
