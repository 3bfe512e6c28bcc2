#include "analysis/angle_step.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/exposure.h"
#include "analysis/geometry/span.h"
#include "analysis/geometry/span_step.h"
#include "analysis/row_sample.h"

static double measure_sample(const Input *input, const RowBlock *sample) {
    Error ignored;
    Heap heap = {0};
    Exposure exposure;
    Sinograms sinograms = {0};
    SpanFit fit;
    double step = NAN;
    if (examine_exposure(input, sample, true, &exposure, &heap, &ignored) &&
        sinograms_create(input, sample, exposure.odd, selection_columns(&input->selection), &sinograms, &ignored) &&
        span_measure(&sinograms, &fit, &ignored) && (fit.confirmed || !isnan(fit.factor)))
        step = span_step_deg(&sinograms, fit.confirmed ? 1 : fit.factor);
    sinograms_release(&sinograms);
    heap_free(&heap);
    return step;
}

/* The scan is examined as half a turn of counts, unless it says what its values are. */
double measure_angle_step(const Settings *settings, const Scan *scan, Pool *pool) {
    Error ignored;
    const int views = scan->frames[FRAMES_VIEWS].count;
    Scan supposed = *scan;
    if (scan->values == VALUES_AUTO) supposed.values = VALUES_COUNTS;
    supposed.angles = allocate(views, sizeof *supposed.angles, &ignored);
    for (int view = 0; supposed.angles && view < views; view++) supposed.angles[view] = M_PI * view / views;
    Input *input = supposed.angles ? input_create(settings, &supposed, pool, &ignored) : NULL;
    RowSample sample = {0};
    const bool readable = input && row_sample_read(input, &(RowCache){0}, false, &sample, &ignored);
    const double step = readable ? measure_sample(input, &sample.block) : NAN;
    row_sample_release(&sample);
    input_destroy(input);
    free(supposed.angles);
    return step;
}
