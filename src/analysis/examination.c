#include "analysis/examination.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "analysis/auto_center.h"
#include "analysis/row_sample.h"
#include "base/clock.h"
#include "base/findings.h"
#include "base/log.h"

uint64_t examination_digest(const Input *input) {
    const Selection *selection = &input->selection;
    const double numbers[] = {input->scan->values, input->settings->correction.min_transmission,
                              selection->first_column, selection->width, selection->binning};
    const size_t view_bytes = (size_t)selection->views * sizeof(double);
    uint64_t digest = XXH3_64bits_withSeed(numbers, sizeof numbers, input->rows_digest);
    digest = XXH3_64bits_withSeed(selection->angles, view_bytes, digest);
    return XXH3_64bits_withSeed(selection->shifts, view_bytes, digest);
}

static bool summarise_views(const Input *input, Examination *examination, Error *error) {
    const Selection *selection = &input->selection;
    int *frames = heap_allocate(&examination->heap, selection->views, sizeof *frames, error);
    if (!frames) return false;
    ScanSummary *summary = &examination->summary;
    summary->views = selection->views;
    summary->frames = memcpy(frames, selection->frames, (size_t)selection->views * sizeof *frames);
    summary->levels = examination->exposure.levels;
    summary->odd = examination->exposure.odd;
    return true;
}

static bool search_center(Sinograms *sinograms, Examination *examination, Error *error) {
    examination->has_center = auto_center_find(sinograms, &examination->center, error);
    if (examination->has_center) {
        examination->summary.found_center = examination->center.center;
        examination->summary.center_deviation = examination->center.deviation;
        return true;
    }
    examination->no_center = *error;
    error_prefix(&examination->no_center, "%s", sinograms->input->settings->input.path);
    return error->status == STATUS_INPUT;
}

static bool examine_sample(const Input *input, const RowBlock *block, Examination *examination, Error *error) {
    Exposure *exposure = &examination->exposure;
    if (!examine_exposure(input, block, !input->settings->input.checks, exposure, &examination->heap, error) ||
        !summarise_views(input, examination, error))
        return false;
    Sinograms sinograms;
    const bool ok = sinograms_create(input, block, exposure->odd, &sinograms, error) &&
                    search_center(&sinograms, examination, error);
    sinograms_release(&sinograms);
    return ok;
}

Examination *examination_create(const Input *input, const Resources *resources, bool needed, Error *error) {
    const double started = clock_seconds();
    Examination *examination = allocate(1, sizeof *examination, error);
    if (!examination) return NULL;
    examination->summary = (ScanSummary){.found_center = NAN, .center_deviation = NAN, .tilt_deg = NAN};
    RowSample sample;
    const bool ok = row_sample_read(input, &resources->cache, !needed, &sample, error) &&
                    (sample.block.count == 0 || examine_sample(input, &sample.block, examination, error));
    row_sample_release(&sample);
    timings_add(resources->timings, "center", clock_seconds() - started);
    if (ok) return examination;
    examination_destroy(examination);
    return NULL;
}

void examination_destroy(Examination *examination) {
    if (examination) heap_free(&examination->heap);
    free(examination);
}

bool examination_center(const Examination *examination, double *center, Error *error) {
    const CenterFit *fit = &examination->center;
    if (!examination->has_center) {
        *error = examination->no_center;
        return false;
    }
    if (fit->doubt)
        finding_report((Finding){.code = FINDING_CENTER_DOUBTFUL},
                       "the centre found, %.2f +- %.2f, is in doubt: %s; check it with --sweep", fit->center,
                       fit->deviation, fit->doubt);
    log_info("centre found at column %.2f", fit->center);
    *center = fit->center;
    return true;
}
