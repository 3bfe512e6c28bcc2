#include "analysis/examination.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "analysis/auto_center.h"
#include "analysis/geometry/checks.h"
#include "analysis/geometry/opposites_read.h"
#include "analysis/geometry/span_step.h"
#include "analysis/parallel_views.h"
#include "analysis/rebinning/row_sums.h"
#include "analysis/row_sample.h"
#include "analysis/straighten.h"
#include "analysis/thumbnails.h"
#include "base/clock.h"
#include "base/findings.h"
#include "base/log.h"
#include "geometry/angles.h"

enum { CHECKED_FLATS = 2 };

uint64_t examination_digest(const Input *input, double tilt_deg) {
    const Selection *selection = &input->selection;
    const double numbers[] = {input->scan->values,
                              input->settings->correction.min_transmission,
                              selection->first_column,
                              selection->width,
                              selection->binning,
                              tilt_deg,
                              input_awaits_alignment(input),
                              input->beam.source_distance,
                              input->beam.center_row,
                              input->beam.lean};
    const size_t view_bytes = (size_t)selection->views * sizeof(double);
    uint64_t digest = XXH3_64bits_withSeed(numbers, sizeof numbers, input->rows_digest);
    digest = XXH3_64bits_withSeed(selection->angles, view_bytes, digest);
    digest = XXH3_64bits_withSeed(selection->vertical_shifts, view_bytes, digest);
    return XXH3_64bits_withSeed(selection->shifts, view_bytes, digest);
}

bool examination_fits(const Input *input, const Resources *resources) {
    const int64_t bytes = row_sample_bytes(input) + (input->beam.lean != 0 ? row_sums_bytes(input) : 0);
    if (bytes <= max_int64(resources->host_memory, SMALL_SAMPLE_BYTES)) return true;
    log_warning("the scan is not examined, which needs %s of memory; raise run.host_memory, or set input.checks = no",
                format_bytes(bytes).text);
    return false;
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

static void note_center(const Input *input, Examination *examination) {
    if (examination->has_center) {
        examination->summary.found_center = examination->center.center;
        examination->summary.center_deviation = examination->center.deviation;
    } else {
        error_prefix(&examination->no_center, "%s", input->settings->input.path);
    }
}

static bool search_center(Sinograms *sinograms, Examination *examination, Error *error) {
    examination->has_center = auto_center_find(sinograms, &examination->center, error);
    if (!examination->has_center) examination->no_center = *error;
    note_center(sinograms->input, examination);
    return examination->has_center || error->status == STATUS_INPUT;
}

/* What an examination holds only while it is made. */
typedef struct {
    const Input *input;
    const RowCache *cache;
    int64_t host_memory;
    bool needed;
    RowSample sample;
    Sinograms sinograms;
    ParallelViews parallel; /* if the beam crosses rows */
    GeometryMeasures measures;
    Opposites opposites;
    Heap heap;
} Workspace;

static bool passes_over(const Error *error) {
    if (error->status != STATUS_INPUT) return false;
    log_info("the examination passes over what it cannot read: %s", error->message);
    return true;
}

/* Finds the tilt unless it is given, and then undoes it and the vertical shifts in the sinograms. Laminography
 * does that in its whole views. */
static bool straighten(Workspace *work, Examination *examination, Error *error) {
    Sinograms *sinograms = &work->sinograms;
    const int64_t room = work->host_memory - sinograms->bytes;
    if (isnan(examination->tilt_deg)) {
        if (!tilt_find(sinograms, room, &examination->tilt, error)) return false;
        examination->tilt_deg = tilt_chosen_deg(&examination->tilt);
    }
    const double tilt = work->measures.tilt = examination->tilt_deg * M_PI / 180;
    return sinograms->views == 0 || work->input->beam.lean != 0 ||
           (tilt == 0 && !selection_moves_vertically(&work->input->selection)) ||
           sinograms_straighten(sinograms, tilt, work->cache, room, error);
}

/* `sinograms` hold parallel rays: they are the sampled ones, or are made from the scan. */
static bool measure_sinograms(Workspace *work, Sinograms *sinograms, const Examination *examination, Error *error) {
    Sinograms *sampled = &work->sinograms;
    GeometryMeasures *measures = &work->measures;
    const Span used = selection_columns(&work->input->selection);
    sinograms_crop(sinograms, used);
    sinograms_crop(sampled, used);
    double gap;
    if (!span_measure(sinograms, &measures->span, error) || !mass_measure(sinograms, &measures->mass, error) ||
        !jump_measure(sampled, &measures->jump, error) ||
        !widest_gap_in_turn(sampled->angles, sampled->views, &gap, error))
        return false;
    measures->search = examination->has_center ? &examination->center : NULL;
    const double given = work->input->settings->geometry.center;
    measures->center = measures->search ? measures->search->center : isnan(given) ? measures->span.center : given;
    measures->sampled_height = sinograms->rows[sinograms->row_count - 1] - sinograms->rows[0];
    measures->stated_span_deg = fmax(360 * turns_scanned(sampled->angles, sampled->views), 360 - gap);
    if (!isnan(measures->span.factor)) measures->true_step_deg = span_step_deg(sampled, measures->span.factor);
    return beam_crosses_rows(&work->input->beam) || opposites_choose(sinograms, FOR_CHECKS, &work->opposites, error);
}

static bool examine_across_rows(Workspace *work, Examination *examination, Error *error) {
    const Input *input = work->input;
    ParallelViews *parallel = &work->parallel;
    const int64_t room = min_int64(row_sample_bytes(input) / 3, work->host_memory);
    if (!parallel_views_create(&work->sinograms, work->measures.tilt, room, parallel, error))
        return !work->needed && passes_over(error);
    examination->has_center = parallel->has_center;
    examination->center = parallel->center;
    examination->no_center = parallel->no_center;
    note_center(input, examination);
    work->measures.backwards = parallel->backwards;
    work->measures.approximate = !parallel->exact;
    examination->has_geometry = input->settings->input.checks && !input->beam_on_trial && parallel->sinograms.views > 0;
    if (!examination->has_geometry) return true;
    if (!measure_sinograms(work, &parallel->sinograms, examination, error)) return false;
    work->measures.mass.wander = fmax(work->measures.mass.wander, parallel->wander);
    if (parallel->still) work->measures.span.factor = NAN; /* stripes can mirror each other at any lag by chance */
    return true;
}

/* The comparison that checks the span is coarser than the centre search, and so bears more motion. */
static bool find_rough_center(Sinograms *sinograms, Examination *examination, Error *error) {
    SpanFit span = {.center = NAN};
    sinograms_crop(sinograms, selection_columns(&sinograms->input->selection));
    if (!examination->has_center && sinograms->views > 0 && !span_measure(sinograms, &span, error)) return false;
    examination->rough_center = examination->has_center ? examination->center.center : span.center;
    return true;
}

static bool examine_rows(Workspace *work, Examination *examination, Error *error) {
    const Input *input = work->input;
    const RowBlock *block = &work->sample.block;
    const bool checks = input->settings->input.checks;
    Exposure *exposure = &examination->exposure;
    log_verbose("examining %d rows of %d views", block->count, input->selection.views);
    if (!examine_exposure(input, block, !checks, exposure, &examination->heap, error) ||
        !summarise_views(input, examination, error) ||
        !draw_sinogram(input, block, &examination->summary, &examination->heap, error) ||
        !sinograms_create(input, block, exposure->odd, (Span){0, input->scan->columns}, &work->sinograms, error))
        return false;
    row_sample_release(&work->sample);
    if (!straighten(work, examination, error)) return !work->needed && passes_over(error);
    if (beam_crosses_rows(&input->beam)) return examine_across_rows(work, examination, error);
    if (!search_center(&work->sinograms, examination, error)) return false;
    if (input_awaits_alignment(input)) return find_rough_center(&work->sinograms, examination, error);
    examination->has_geometry = checks && work->sinograms.views > 0;
    return !examination->has_geometry || measure_sinograms(work, &work->sinograms, examination, error);
}

/* The frames take the room that the sample of rows has left. */
static bool examine_frames(Workspace *work, Examination *examination, Error *error) {
    const Input *input = work->input;
    GeometryMeasures *measures = &work->measures;
    const double given = input->settings->geometry.center;
    const int64_t frame_bytes = (int64_t)input->scan->rows * input->scan->columns * (int64_t)sizeof(float);
    if (isnan(measures->center) || frame_bytes > work->host_memory) work->opposites.count = 0;
    if (!opposites_read(input, CHECKED_FLATS, row_sample_bytes(input) / 2, &work->opposites, &work->heap, error)) {
        if (!passes_over(error)) return false;
        work->opposites.count = 0;
    }
    Axis start = {.center = measures->center, .tilt = measures->tilt};
    if (work->opposites.count > 0 &&
        !(axis_search(&work->opposites, input->pool, &start, error) &&
          mirror_fit_all(&work->opposites, start, measures->tilt, input->pool, measures->pairs, error)))
        return false;
    measures->pair_count = work->opposites.count;
    examination->geometry = check_geometry(input, measures);
    const Estimate mirrored = mirror_mean_center(measures->pairs, measures->pair_count);
    if (examination->has_center && !examination->geometry.cause[0])
        center_confirm(&examination->center, mirrored.value, mirrored.deviation);
    examination->summary.tilt_deg = examination->geometry.tilt_deg;
    const Axis used = {.center = isnan(given) ? measures->center : given, .tilt = measures->tilt};
    return draw_opposites(input, &work->opposites, used, &examination->summary, &examination->heap, error);
}

Examination *examination_create(const Input *input, double tilt_deg, const Resources *resources, bool needed,
                                Error *error) {
    const double started = clock_seconds();
    Examination *examination = allocate(1, sizeof *examination, error);
    if (!examination) return NULL;
    examination->summary = (ScanSummary){.found_center = NAN, .center_deviation = NAN, .tilt_deg = NAN};
    examination->tilt_deg = tilt_deg;
    examination->rough_center = NAN;
    Workspace work = {.input = input,
                      .cache = &resources->cache,
                      .host_memory = resources->host_memory - resources->cache.bytes,
                      .needed = needed};
    bool ok = row_sample_read(input, &resources->cache, !needed, &work.sample, error) &&
              (work.sample.block.count == 0 || examine_rows(&work, examination, error));
    sinograms_release(&work.sinograms);
    sinograms_release(&work.parallel.sinograms);
    row_sample_release(&work.sample);
    ok = ok && (!examination->has_geometry || examine_frames(&work, examination, error));
    heap_free(&work.heap);
    timings_add(resources->timings, "center", clock_seconds() - started);
    if (ok) return examination;
    examination_destroy(examination);
    return NULL;
}

void examination_destroy(Examination *examination) {
    if (examination) heap_free(&examination->heap);
    free(examination);
}

static bool fail_with_cause(const Examination *examination, const Error *failure, Error *error) {
    const char *cause = examination->geometry.cause[0] ? examination->geometry.cause : examination->exposure.cause;
    if (!cause) return FAIL(error, failure->status, "%s", failure->message);
    return FAIL(error, failure->status, "%s. But first see to the likely cause: %s", failure->message, cause);
}

/* A sure centre of the scan's own counts before a given one, which may be a sweep's first guess. */
bool examination_tilt(const Examination *examination, const Input *input, double *tilt_deg, Error *error) {
    const CenterFit *found = &examination->center;
    const double center = examination->has_center && !found->doubt ? found->center : input->settings->geometry.center;
    *tilt_deg = examination->tilt_deg;
    Error failure;
    if (tilt_accept(&examination->tilt, center, &failure)) return true;
    error_prefix(&failure, "%s", input->settings->input.path);
    return fail_with_cause(examination, &failure, error);
}

bool examination_center(const Examination *examination, double *center, Error *error) {
    if (!examination->has_center) return fail_with_cause(examination, &examination->no_center, error);
    const CenterFit *fit = &examination->center;
    const char *doubt = examination->geometry.wrong_angles ? "the views contradict the angles" : fit->doubt;
    if (doubt)
        finding_report((Finding){.code = FINDING_CENTER_DOUBTFUL},
                       "the centre found, %.2f +- %.2f, is in doubt: %s; a wrong one smears edges, so check it with "
                       "--sweep, and set geometry.center",
                       fit->center, fit->deviation, doubt);
    log_info("centre found at column %.2f", fit->center);
    *center = fit->center;
    return true;
}

/* The scan's own centre comes first, so that a run from recon.ini, where it is given, starts from the same one. */
double examination_rough_center(const Examination *examination, const Input *input) {
    const Span columns = selection_columns(&input->selection);
    const double given = input->settings->geometry.center, found = examination->rough_center;
    if (!isnan(found) && !(fabs(found - given) > span_length(columns) / 16.0)) return found;
    return isnan(given) ? (columns.first + columns.end - 1) / 2.0 : given;
}

/* With a tilt that is not corrected, the centre of any row will do. */
void examination_check_center(const Examination *examination, const Input *input) {
    const CenterFit *fit = &examination->center;
    const double given = input->settings->geometry.center;
    const double slack =
        fmax(1, input->selection.binning / 2.0) + 4 * fit->deviation + fabs(fit->slope) * input->scan->rows / 2;
    if (!examination->has_geometry || !examination->has_center || fit->doubt || examination->geometry.wrong_angles ||
        !(fabs(given - fit->center) > slack))
        return;
    finding_report(
        (Finding){.code = FINDING_CENTER_DOUBTFUL, .has_value = true, .value = fit->center},
        "geometry.center = %g is in doubt: opposite views mirror each other about column %.2f +- %.2f, and a "
        "wrong centre smears or doubles every edge; %s",
        given, fit->center, fit->deviation,
        input->settings->input.is_time_step
            ? "all time steps share it, so run this one again from its recon.ini with geometry.center = auto"
            : "set geometry.center = auto, or compare them with --sweep");
}
