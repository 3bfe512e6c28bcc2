#include "analysis/survey.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/examination.h"
#include "analysis/geometry/span_step.h"
#include "analysis/row_sample.h"
#include "scan/builder.h"

/* A few seconds of two cores. */
static const double MOST_DECODED_BYTES = 1 << 30;
enum { LEAST_VIEWS = 32 };

/* A row of a compressed view may cost the whole view. Then only every nth is read, and 0 if too few would be left. */
static int affordable_view_step(const InputSettings *input, const Scan *scan) {
    const FrameSet *set = &scan->frames[FRAMES_VIEWS];
    int views = 0;
    for (int view = 0; view < set->count; view++) views += view_is_used(input, view);
    const double rows = fmin(scan->rows, (double)MOST_SAMPLED_ROWS * set->rows_decoded_together);
    const double share = views * rows * scan->columns * pixel_bytes(set->type) / MOST_DECODED_BYTES;
    const double step = ceil(share) * set->frames_decoded_together;
    return share <= 1 ? 1 : views >= LEAST_VIEWS * step ? (int)step : 0;
}

/* `sample` holds the rows, if they have been read. */
static bool examine(const Settings *settings, const Scan *scan, Pool *pool, RowBlock sample, Error *error) {
    const int64_t cap = settings->run.host_memory;
    const Resources resources = {.pool = pool, .cache.block = sample, .host_memory = cap ? cap : INT64_MAX};
    Input *input = input_create(settings, scan, pool, error);
    bool ok = input != NULL;
    if (ok && examination_fits(input, &resources)) {
        Examination *examination = examination_create(input, settings->geometry.tilt_deg, &resources, false, error);
        ok = examination != NULL;
        examination_destroy(examination);
    }
    input_destroy(input);
    return ok;
}

static bool survey_with_angles(const Settings *settings, const Scan *scan, Pool *pool, Survey *survey, Error *error) {
    if (!settings->input.checks) return true;
    survey->view_step = affordable_view_step(&settings->input, scan);
    if (survey->view_step == 0) return true;
    Settings fewer = *settings;
    fewer.input.views.step *= survey->view_step;
    return examine(&fewer, scan, pool, (RowBlock){0}, error);
}

/* Without a step there is no geometry to examine, and the exposure alone is reported. */
static bool measure_step(const Input *input, const RowBlock *sample, double *step_deg, Error *error) {
    Heap heap = {0};
    Exposure exposure;
    Sinograms sinograms = {0};
    SpanFit fit;
    bool ok = examine_exposure(input, sample, true, &exposure, &heap, error) &&
              sinograms_create(input, sample, exposure.odd, selection_columns(&input->selection), &sinograms, error) &&
              span_measure(&sinograms, &fit, error);
    if (ok && (fit.confirmed || !isnan(fit.factor)))
        *step_deg = span_step_deg(&sinograms, fit.confirmed ? 1 : fit.factor);
    else if (ok && input->settings->input.checks)
        ok = examine_exposure(input, sample, false, &exposure, &heap, error);
    sinograms_release(&sinograms);
    heap_free(&heap);
    return ok;
}

static void suppose_step(Scan *scan, double radians) {
    for (int view = 0; view < scan->frames[FRAMES_VIEWS].count; view++) scan->angles[view] = view * radians;
}

/* The scan is taken as half a turn of counts, unless it says what its values are. The step needs every view. */
static bool survey_without_angles(const Settings *settings, const Scan *scan, Pool *pool, Survey *survey,
                                  Error *error) {
    const int views = scan->frames[FRAMES_VIEWS].count;
    Scan supposed = *scan;
    if (scan->values == VALUES_AUTO) supposed.values = VALUES_COUNTS;
    supposed.angles = allocate(views, sizeof *supposed.angles, error);
    if (!supposed.angles) return false;
    suppose_step(&supposed, M_PI / views);
    Input *input = input_create(settings, &supposed, pool, error);
    RowSample sample = {0};
    bool ok = input && row_sample_read(input, &(RowCache){0}, false, &sample, error) &&
              measure_step(input, &sample.block, &survey->step_deg, error);
    if (ok && settings->input.checks && !isnan(survey->step_deg)) {
        suppose_step(&supposed, survey->step_deg * (M_PI / 180));
        ok = examine(settings, &supposed, pool, sample.block, error);
    }
    row_sample_release(&sample);
    input_destroy(input);
    free(supposed.angles);
    return ok;
}

bool survey_scan(const Settings *settings, const Scan *scan, Pool *pool, Survey *survey, Error *error) {
    return (survey->lacks_angles ? survey_without_angles : survey_with_angles)(settings, scan, pool, survey, error);
}
