/* Chooses the methods that the angles allow, and judges what they find. docs/center.md explains both. */
#include "center/center.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/log.h"
#include "center/axis.h"

enum { LEAST_WIDTH = 8 };
static const double DEGREE = M_PI / 180;
static const double LEAST_SPAN_DEG = 160, LEAST_OVERLAP_DEG = 30;
static const double LEAST_EVIDENCE = 15, LEAD_OVER_RIVAL = 1.6;
static const double DOUBTFUL_DEVIATION = 0.3, NOTABLE_DRIFT = 1; /* pixels */

/* From worst to best. */
typedef enum { NO_MATCH, AMBIGUOUS, MOTIONLESS, IMPRECISE, FOUND } Verdict;

typedef struct {
    Verdict verdict;
    Peak peak;
    AxisFit fit;
    bool motionless; /* it rests on an outline that does not change with the angle */
} Finding;

static bool anything_moves(const Views *views) {
    for (int row = 0; row < views->search->row_count; row++)
        if (views->moves[row]) return true;
    return false;
}

static bool shows_centred_body(const Views *views, Axis axis) {
    for (int row = 0; row < views->search->row_count; row++) {
        const double center = axis_column(axis, views->search->rows[row]);
        if (center > 0 && center < views->search->width - 1 && views_show_centred_body(views, row, center)) return true;
    }
    return false;
}

static Verdict judge_peak(const Peak *peak) {
    if (peak->evidence < LEAST_EVIDENCE) return NO_MATCH;
    return peak->evidence < LEAD_OVER_RIVAL * peak->rival_evidence ? AMBIGUOUS : FOUND;
}

static Verdict judge_fit(const Views *views, const Finding *finding) {
    if (!isfinite(finding->fit.deviation)) return NO_MATCH;
    if (finding->motionless && !shows_centred_body(views, finding->fit.axis)) return MOTIONLESS;
    return finding->fit.deviation > fmax(1.5, views->search->width / 1000.0) ? IMPRECISE : FOUND;
}

/* Replaces `best` if these pairs do better. */
static bool try_pairs(const Pairs *pairs, const char *method, bool motionless, Pool *pool, Finding *best,
                      Error *error) {
    if (pairs->count == 0) return true;
    Finding finding = {.motionless = motionless, .fit.deviation = INFINITY};
    if (!find_peak(pairs, pool, &finding.peak, error)) return false;
    finding.verdict = judge_peak(&finding.peak);
    if (finding.verdict == FOUND) {
        if (!refine_axis(pairs, finding.peak.axis, pool, &finding.fit, error)) return false;
        finding.verdict = judge_fit(pairs->views, &finding);
    }
    const double shift = pairs->views->mean_shift;
    log_verbose("centre from %s: evidence %.0f at %.1f, next %.0f at %.1f; refined to %.2f +- %.2f", method,
                finding.peak.evidence, finding.peak.axis.center - shift, finding.peak.rival_evidence,
                finding.peak.rival_center - shift, finding.fit.axis.center - shift, finding.fit.deviation);
    if (finding.verdict > best->verdict ||
        (finding.verdict == best->verdict && finding.fit.deviation < best->fit.deviation))
        *best = finding;
    return true;
}

static bool try_opposite_views(const Views *views, bool moving_part, bool motionless, Pool *pool, Finding *best,
                               Error *error) {
    Pairs pairs;
    bool ok = pairs_from_opposite_views(views, pool, &pairs, error);
    if (ok && moving_part) pairs_keep_moving_part(&pairs);
    ok = ok && try_pairs(&pairs, moving_part ? "what moves in opposite views" : "opposite views", motionless, pool,
                         best, error);
    free(pairs.profiles);
    return ok;
}

static bool try_seam(const Views *views, bool motionless, Pool *pool, Finding *best, Error *error) {
    Pairs pairs;
    const bool ok = pairs_from_seam(views, pool, &pairs, error) &&
                    try_pairs(&pairs, "the ends of the half turn", motionless, pool, best, error);
    free(pairs.profiles);
    return ok;
}

static bool try_methods(const Views *views, Pool *pool, Finding *best, Error *error) {
    const bool motionless = !anything_moves(views);
    if (opposite_views_span(views) < LEAST_OVERLAP_DEG * DEGREE)
        return try_opposite_views(views, false, motionless, pool, best, error) &&
               try_seam(views, motionless, pool, best, error);
    if (!try_opposite_views(views, true, false, pool, best, error)) return false;
    return best->verdict == FOUND || try_opposite_views(views, false, true, pool, best, error);
}

/* The sweep has 41 steps of half a pixel or more. */
static bool give_up(const char *cause, double around, double reach, Error *error) {
    const double step = fmax(0.5, ceil(reach / 10) / 2), middle = round(around);
    return FAIL(error, STATUS_INPUT,
                "cannot find the rotation centre: %s; look for the sharpest slice with "
                "--sweep geometry.center=%g:%g:%g and set geometry.center",
                cause, fmax(0, middle - 20 * step), middle + 20 * step, step);
}

static bool give_up_anywhere(const CenterSearch *search, const char *cause, Error *error) {
    return give_up(cause, search->width / 2.0, search->width / 10.0, error);
}

static bool explain_failure(const Views *views, const Finding *finding, Error *error) {
    char cause[160];
    const double best = finding->peak.axis.center - views->mean_shift;
    const double rival = finding->peak.rival_center - views->mean_shift;
    if (finding->verdict == AMBIGUOUS) {
        snprintf(cause, sizeof cause, "columns %.1f and %.1f fit about equally well", best, rival);
        return give_up(cause, (best + rival) / 2, fabs(best - rival), error);
    }
    if (finding->verdict == IMPRECISE) {
        const double center = finding->fit.axis.center - views->mean_shift;
        snprintf(cause, sizeof cause, "it is near column %.0f, but uncertain by %.1f pixels", center,
                 finding->fit.deviation);
        return give_up(cause, center, 3 * finding->fit.deviation, error);
    }
    return give_up_anywhere(views->search,
                            anything_moves(views) ? "no column makes opposite views mirror images"
                                                  : "nothing in the field moves as it turns",
                            error);
}

static double report(const Views *views, const Finding *finding) {
    const CenterSearch *search = views->search;
    const int first = search->rows[0], last = search->rows[search->row_count - 1];
    Axis axis = finding->fit.axis;
    axis.center -= views->mean_shift;
    const double center = round(100 * axis_column(axis, (first + last) / 2.0)) / 100;
    if (fabs(axis.slope) * (last - first) >= NOTABLE_DRIFT)
        log_warning("the rotation axis is tilted by %.3f degrees: the centre drifts from %.2f at row %d to %.2f at row "
                    "%d. Using %.2f; for sharp slices far from the middle, run ranges of input.rows with their own "
                    "geometry.center",
                    atan(axis.slope) / DEGREE, axis_column(axis, first), first, axis_column(axis, last), last, center);
    if (finding->motionless)
        log_warning("the centre, %.2f, rests only on the symmetry of an outline that does not move; check it with "
                    "--sweep",
                    center);
    if (finding->fit.deviation > DOUBTFUL_DEVIATION)
        log_warning("the centre, %.2f, is uncertain by about %.1f pixels; check it with --sweep", center,
                    finding->fit.deviation);
    return center;
}

static bool find_in(const Views *views, Pool *pool, double *center, Error *error) {
    const double span_deg = views->order[views->search->views - 1].angle / DEGREE;
    if (span_deg < LEAST_SPAN_DEG) {
        char cause[160];
        snprintf(cause, sizeof cause, "the views span %.1f degrees, and the search needs %g", span_deg, LEAST_SPAN_DEG);
        return give_up_anywhere(views->search, cause, error);
    }
    Finding best = {.fit.deviation = INFINITY};
    if (!try_methods(views, pool, &best, error)) return false;
    if (best.verdict != FOUND) return explain_failure(views, &best, error);
    *center = report(views, &best);
    return true;
}

bool center_find(const CenterSearch *search, Pool *pool, double *center, Error *error) {
    if (search->width < LEAST_WIDTH || search->views < 2 || search->row_count < 1)
        return give_up_anywhere(search, "the scan has too few columns or views", error);
    Views views;
    const bool ok = views_open(search, pool, &views, error) && find_in(&views, pool, center, error);
    views_close(&views);
    return ok;
}
