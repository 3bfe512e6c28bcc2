#include "analysis/parallel_views.h"

#include <math.h>

#include "analysis/auto_center.h"
#include "analysis/rebinning/fan.h"
#include "analysis/rebinning/row_sums.h"
#include "base/log.h"

enum { LEAST_SUMMED_PAIRS = 6 };

/* The other sense must leave so many times less variance, and pass an F test at so many standard errors. */
static const double CLEARLY_BETTER = 1.25, SIGNIFICANT = 5;

/* In pixels. An edge that slants by 45 degrees pulls the centre by at most a quarter of it. */
static const double MOST_HEIGHT_MISMATCH = 2;

static const double LEAST_WANDER = 1; /* pixels */

static bool search(ParallelViews *views, Error *error) {
    views->has_center = auto_center_find(&views->sinograms, &views->center, &views->no_center);
    if (views->has_center || views->no_center.status == STATUS_INPUT) return true;
    *error = views->no_center;
    return false;
}

static bool search_about(const Fan *fan, double center, double distance, ParallelViews *views, Error *error) {
    sinograms_release(&views->sinograms);
    return fan_rebin(fan, center, distance, &views->sinograms, error) && search(views, error);
}

/* From the detector's middle, and again from the centre found if that is far from it. */
static bool search_fan(const Fan *fan, double distance, ParallelViews *views, Error *error) {
    const Span used = selection_columns(&fan->sampled->input->selection);
    const double middle = (used.first + used.end - 1) / 2.0;
    if (!search_about(fan, middle, distance, views, error)) return false;
    if (!views->has_center || fabs(views->center.center - middle) < span_length(used) / 32.0) return true;
    return search_about(fan, views->center.center, distance, views, error);
}

/* The logarithm of a ratio of two variances of n values has the standard error 2 / sqrt(n). Neighbouring steps share
 * a bin, and neighbouring pairs a view, which leaves about half of them independent. */
static bool is_clearly_worse(double variance, FanMismatch other) {
    return other.count > 0 &&
           variance > other.reversed * fmax(CLEARLY_BETTER, exp(SIGNIFICANT * 2 / sqrt(other.count / 2.0)));
}

/* The wrong sense can pull the centre, so each sense is judged about its own. */
static bool check_sense(const Fan *fan, double distance, const ParallelViews *stated, const ParallelViews *reversed,
                        bool *backwards, Error *error) {
    FanMismatch other, own = {0};
    if (!fan_compare_senses(fan, reversed->center.center, distance, &other, error) ||
        (stated->has_center && !fan_compare_senses(fan, stated->center.center, distance, &own, error)))
        return false;
    const double least = own.count > 0 ? fmin(own.stated, other.stated) : other.stated;
    log_verbose(
        "rays that are measured twice differ by a variance of %.3g, and with reversed angles %.3g, in %d places", least,
        other.reversed, other.count);
    *backwards = is_clearly_worse(least, other);
    return true;
}

/* Two measurements of a ray v rows from the central one pass up to 2 v r / D apart, at the radius r. */
static double height_mismatch(const Fan *fan) {
    const Input *input = fan->sampled->input;
    const double mean = (fan->sampled->rows[fan->rows.first] + fan->sampled->rows[fan->rows.end - 1]) / 2.0;
    return fabs(mean - input->beam.center_row) * input->scan->columns / input->beam.source_distance;
}

static bool sees_motion(const Fan *fan, bool *moves, Error *error) {
    const Sinograms *sampled = fan->sampled;
    const CenterSearch search = {.sinograms = sinograms_line(sampled, fan->rows.first, 0),
                                 .rows = sampled->rows + fan->rows.first,
                                 .row_count = span_length(fan->rows),
                                 .views = sampled->views,
                                 .width = span_length(sampled->columns),
                                 .angles = sampled->angles};
    return center_sees_motion(&search, sampled->input->pool, moves, error);
}

/* Only one set of sinograms is held at a time, so the stated sense comes last. What stands still is left as it is,
 * since neighbouring views share their noise once they are rebinned, and the search would take that for motion. */
static bool rebin_cone(const Sinograms *sampled, ParallelViews *views, Heap *heap, Error *error) {
    Fan fan;
    bool moves;
    if (!fan_create(sampled, &fan, heap, error) || !sees_motion(&fan, &moves, error)) return false;
    views->still = !moves;
    const double distance = moves ? sampled->input->beam.source_distance * cos(sampled->tilt) : INFINITY;
    if (moves && !search_fan(&fan, -distance, views, error)) return false;
    const ParallelViews reversed = {.has_center = views->has_center, .center = views->center};
    if (!search_fan(&fan, distance, views, error) ||
        (reversed.has_center && !check_sense(&fan, distance, views, &reversed, &views->backwards, error)))
        return false;
    if (views->backwards) {
        views->has_center = true;
        views->center = reversed.center;
    }
    views->exact = height_mismatch(&fan) <= MOST_HEIGHT_MISMATCH;
    if (views->has_center && !views->exact && !views->center.doubt)
        views->center.doubt = "no row lies near geometry.center_row, and the others see each ray only once";
    return true;
}

static bool search_sums(const Input *input, const Opposites *pictures, Span pairs, double tilt, ParallelViews *views,
                        Error *error) {
    return row_sums_make(input, pictures, pairs, tilt, &views->sinograms, error) && search(views, error);
}

/* The sums keep neither the mass nor a close match, either of which would show a drift. But the earlier and the later
 * pairs then give different centres, and the centre of a pair moves by half of what the sample does. */
static bool find_wander(const Input *input, const Opposites *pictures, double tilt, double *wander, Error *error) {
    const int half = pictures->count / 2;
    ParallelViews early = {0}, late = {0};
    const bool ok = search_sums(input, pictures, (Span){0, half}, tilt, &early, error) &&
                    search_sums(input, pictures, (Span){half, pictures->count}, tilt, &late, error);
    sinograms_release(&early.sinograms);
    sinograms_release(&late.sinograms);
    const double moved = 2 * fabs(late.center.center - early.center.center);
    const double deviation = 2 * hypot(early.center.deviation, late.center.deviation);
    if (ok && early.has_center && late.has_center && moved > fmax(LEAST_WANDER, SIGNIFICANT * deviation))
        *wander = moved;
    return ok;
}

static bool sum_rows(const Sinograms *sampled, double tilt, int64_t room, ParallelViews *views, Heap *heap,
                     Error *error) {
    const Input *input = sampled->input;
    Opposites pictures;
    if (!row_sums_read(sampled, room, &pictures, heap, error)) return false;
    if (pictures.count < LEAST_SUMMED_PAIRS) {
        error_set(&views->no_center, STATUS_INPUT,
                  "cannot find the rotation centre: laminography needs opposite views all round, and 24 columns; look "
                  "for the sharpest slice with --sweep geometry.center=START:STOP:STEP and set geometry.center");
        return true;
    }
    if (!search_sums(input, &pictures, (Span){0, pictures.count}, tilt, views, error) ||
        !find_wander(input, &pictures, tilt, &views->wander, error))
        return false;
    const double center = views->has_center ? views->center.center : input->settings->geometry.center;
    return isnan(center) || row_sums_turn_backwards(input, &pictures, center, &views->backwards, error);
}

bool parallel_views_create(const Sinograms *sampled, double tilt, int64_t room, ParallelViews *views, Error *error) {
    *views = (ParallelViews){0};
    if (sampled->views < 2) {
        error_set(&views->no_center, STATUS_INPUT, "cannot find the rotation centre: the scan has too few sound views");
        return true;
    }
    Heap heap = {0};
    const bool ok = sampled->input->beam.lean != 0 ? sum_rows(sampled, tilt, room, views, &heap, error)
                                                   : rebin_cone(sampled, views, &heap, error);
    heap_free(&heap);
    return ok;
}
