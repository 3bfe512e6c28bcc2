/* Turns the best estimate into a centre, or into advice. */
#include "analysis/center/center.h"

#include <math.h>
#include <stdio.h>

#include "analysis/center/estimators.h"
#include "analysis/center/slits.h"
#include "analysis/center/thresholds.h"
#include "base/log.h"

/* The sweep has up to 40 steps of half a pixel or more, and stays on the columns given. */
static bool give_up(const CenterSearch *search, const char *cause, double around, double reach, Error *error) {
    const double step = fmax(0.5, ceil(reach / 10) / 2), first = search->first_column, last = first + search->width - 1;
    const double middle = fmax(first, fmin(last, round(around)));
    return FAIL(error, STATUS_INPUT,
                "cannot find the rotation centre: %s; look for the sharpest slice with "
                "--sweep geometry.center=%g:%g:%g and set geometry.center",
                cause, fmax(first, middle - 20 * step), fmin(last, middle + 20 * step), step);
}

/* A half turn is of use only with its axis near the middle of the lit columns, but a full turn's may be anywhere. */
static bool give_up_anywhere(const Views *views, const char *cause, Error *error) {
    const double middle = views_detector_column(views, views->width / 2.0);
    return give_up(views->search, cause, middle, views->width / (is_full_turn(views) ? 2.0 : 10.0), error);
}

static bool explain_failure(const Views *views, const Estimate *estimate, Error *error) {
    char cause[160];
    const double best = views_detector_column(views, estimate->peak.axis.center);
    const double rival = views_detector_column(views, estimate->peak.rival_center);
    if (!views->moves) return give_up_anywhere(views, "nothing is seen to move as the sample turns", error);
    if (estimate->verdict == AMBIGUOUS) {
        snprintf(cause, sizeof cause, "columns %.1f and %.1f fit about equally well", best, rival);
        return give_up(views->search, cause, (best + rival) / 2, fabs(best - rival), error);
    }
    if (estimate->verdict == IMPRECISE) {
        const double center = views_detector_column(views, estimate->fit.axis.center);
        snprintf(cause, sizeof cause, "it is near column %.0f, but uncertain by %.1f pixels", center,
                 estimate->fit.deviation);
        return give_up(views->search, cause, center, 3 * estimate->fit.deviation, error);
    }
    return give_up_anywhere(views, "no column makes opposite views mirror images", error);
}

static CenterFit describe(const Views *views, const Estimate *estimate) {
    const CenterSearch *search = views->search;
    const double middle = (search->rows[0] + search->rows[search->row_count - 1]) / 2.0;
    const AxisLine axis = estimate->fit.axis;
    const char *doubt = estimate->verdict == STILL_OUTLINE ? "it rests on the symmetry of an outline that does not move"
                        : estimate->verdict == PARTIAL_MATCH           ? "opposite views match only in part"
                        : estimate->fit.deviation > DOUBTFUL_DEVIATION ? "the scan does not fix it more closely"
                                                                       : NULL;
    return (CenterFit){.center = round(100 * views_detector_column(views, axis_column(axis, middle))) / 100,
                       .deviation = estimate->fit.deviation,
                       .slope = axis.slope,
                       .doubt = doubt,
                       .only_weak = estimate->verdict == PARTIAL_MATCH && !estimate->contested};
}

static bool find_in(const Views *views, Pool *pool, CenterFit *fit, Error *error) {
    const int count = views->count;
    const double span_deg = views->order[count - 1].angle * 180 / M_PI * count / (count - 1);
    if (span_deg < LEAST_SPAN_DEG) {
        char cause[160];
        snprintf(cause, sizeof cause, "the views span %.1f degrees, and the search needs %g", span_deg, LEAST_SPAN_DEG);
        return give_up_anywhere(views, cause, error);
    }
    const int first = views->search->first_column + views->first_lit;
    if (views->width < views->search->width)
        log_verbose("the centre search leaves out shaded sides, and uses columns %d:%d", first, first + views->width);
    Estimate best;
    if (!estimate_axis(views, pool, &best, error)) return false;
    if (best.verdict < STILL_OUTLINE) return explain_failure(views, &best, error);
    *fit = describe(views, &best);
    return true;
}

static bool search_columns(const CenterSearch *search, Span columns, Pool *pool, CenterFit *fit, Error *error) {
    Views views;
    const bool ok = views_open(search, columns, pool, &views, error) && find_in(&views, pool, fit, error);
    views_close(&views);
    return ok;
}

bool center_find(const CenterSearch *search, Pool *pool, CenterFit *fit, Error *error) {
    if (search->width < LEAST_WIDTH || search->views < 2 || search->row_count < 1)
        return give_up(search, "the scan has too few columns or views", search->first_column + search->width / 2.0,
                       search->width / 10.0, error);
    Span lit;
    if (!find_lit_columns(search, pool, &lit, error)) return false;
    if (search_columns(search, lit, pool, fit, error)) return true;
    /* Fine details that move fast can pass for the noise of a shadow. */
    return error->status == STATUS_INPUT && span_length(lit) < search->width &&
           search_columns(search, (Span){0, search->width}, pool, fit, error);
}

bool center_sees_motion(const CenterSearch *search, Pool *pool, bool *moves, Error *error) {
    Views views;
    const bool ok = views_open(search, (Span){0, search->width}, pool, &views, error);
    *moves = views.moves;
    views_close(&views);
    return ok;
}

void center_confirm(CenterFit *fit, double center, double deviation) {
    if (fit->only_weak && fit->deviation <= DOUBTFUL_DEVIATION &&
        fabs(center - fit->center) + CONFIRMING_SIGMAS * deviation <= HARMFUL_ERROR)
        fit->doubt = NULL;
}
