#include "analysis/center/estimators.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/center/correlation.h"
#include "analysis/center/phase.h"
#include "analysis/center/seam.h"
#include "analysis/center/thresholds.h"
#include "base/log.h"

/* What one estimator leaves for the next. */
typedef struct {
    const Views *views;
    Pool *pool;
    Pairs pairs;
    float *outlines; /* of the pairs */
    bool still;      /* the pairs can only match in what does not change with the angle */
    Estimate best;
} Estimation;

static bool update_outlines(Estimation *state, Error *error) {
    free(state->outlines);
    state->outlines = correlate_outlines(&state->pairs, state->pool, error);
    return state->outlines != NULL;
}

static double outline_on(const Estimation *state, AxisLine axis) {
    return outline_match(state->views, state->outlines, axis);
}

static bool contradicts_best(const Estimation *state, AxisLine axis) {
    const double distance = fabs(axis.center - axis_column(state->best.fit.axis, axis.row));
    return state->best.verdict >= STILL_OUTLINE && distance > AGREEMENT + AGREEMENT_SHARE * state->views->width;
}

static void contest(Estimate *estimate) {
    estimate->verdict = PARTIAL_MATCH;
    estimate->contested = true;
}

static bool refine_peak(const Estimation *state, Verdict verdict, Estimate *estimate, Error *error) {
    AxisFit *fit = &estimate->fit;
    estimate->verdict = verdict;
    if (verdict < PARTIAL_MATCH) return true;
    if (!refine_axis(&state->pairs, estimate->peak.axis, displacement_by_phase, state->pool, fit, error)) return false;
    estimate->verdict = state->still ? judge_still_fit(state->views, *fit)
                                     : judge_moving_fit(state->views, *fit, outline_on(state, fit->axis), verdict);
    return true;
}

static bool by_details(Estimation *state, Estimate *estimate, Error *error) {
    Peak *peak = &estimate->peak;
    return find_detail_peak(&state->pairs, state->outlines, state->pool, peak, error) &&
           refine_peak(state, judge_detail_peak(state->views, *peak, outline_on(state, peak->axis)), estimate, error);
}

/* For a sample whose details changed during the scan, or move too far between views. */
static bool by_outline(Estimation *state, Estimate *estimate, Error *error) {
    return find_outline_peak(state->views, state->outlines, &estimate->peak, error) &&
           refine_peak(state, judge_peak(estimate->peak, FAIR_OUTLINE, PARTIAL_MATCH), estimate, error);
}

/* Broad rings may be symmetric about a false axis, and then what moves points elsewhere. This estimate is rough: with
 * no finite standard error, it can contradict the best one or put it in doubt, but never replace it. */
static bool by_moving_seam(Estimation *state, Estimate *estimate, Error *error) {
    Peak *peak = &estimate->peak;
    pairs_subtract_mean_view(&state->pairs);
    if (!update_outlines(state, error) || !find_detail_peak(&state->pairs, state->outlines, state->pool, peak, error))
        return false;
    estimate->fit.axis = peak->axis;
    if (is_suspect(state->views, *peak) && contradicts_best(state, peak->axis)) contest(&state->best);
    if (outline_on(state, peak->axis) > FAIR_OUTLINE)
        estimate->verdict = judge_peak(*peak, LEAST_LIKELIHOOD, PARTIAL_MATCH);
    return true;
}

/* The whole outline must agree too, since a wobbling edge resembles its own mirror image. But rings spoil it, so a
 * close match of the moving part's outline can stand in. */
static bool keep_moving_part(Estimation *state, Error *error) {
    pairs_subtract_side_means(&state->pairs);
    float *moving = correlate_outlines(&state->pairs, state->pool, error);
    if (!moving) return false;
    for (int64_t i = 0; i < 2 * (int64_t)state->views->width * state->views->row_count; i++)
        state->outlines[i] = max_float(state->outlines[i], (float)(1 - MOVING_OUTLINE_PENALTY * (1 - moving[i])));
    free(moving);
    return true;
}

/* Noise loosens the match at every scale. A beam whose profile drifts does so in the low moments alone, and pulls the
 * centre with it. What only one of two summed views holds loosens it too, but pulls no more than noise does. */
static bool by_moving_details(Estimation *state, Estimate *estimate, Error *error) {
    state->still = false;
    if (!keep_moving_part(state, error) || !by_details(state, estimate, error)) return false;
    if (estimate->verdict < PARTIAL_MATCH || outline_on(state, estimate->fit.axis) >= CLOSE_OUTLINE) return true;
    if (state->views->search->summed && is_pinned_by_details(estimate->fit, estimate->peak)) {
        estimate->verdict = FULL_MATCH;
        return true;
    }
    MomentMatch match;
    if (!match_moments(&state->pairs, estimate->fit.axis, &match, error)) return false;
    if (match.misfit > MOST_MISFIT) contest(estimate);
    if (is_pinned(estimate->fit, match)) estimate->verdict = FULL_MATCH;
    return true;
}

/* In a faint sample's short overlap, the details at most hint at the axis. But the moments can fix it. */
static bool by_moments(Estimation *state, Estimate *estimate, Error *error) {
    AxisLine *start = &estimate->peak.axis;
    MomentMatch match;
    *start = state->best.peak.axis;
    if (!seek_short_overlap(&state->pairs, start, error) ||
        !refine_axis(&state->pairs, *start, displacement_by_moments, state->pool, &estimate->fit, error) ||
        !match_moments(&state->pairs, estimate->fit.axis, &match, error))
        return false;
    estimate->verdict = judge_moment_fit(state->views, estimate->fit, match);
    return true;
}

/* For a sample that looks alike from every side. */
static bool by_still_details(Estimation *state, Estimate *estimate, Error *error) {
    state->still = true;
    return by_details(state, estimate, error);
}

typedef struct {
    const char *name;
    enum { HALF_TURN, FULL_TURN } scans;
    Verdict from, to; /* it runs only if the best verdict so far is in this range */
    bool (*make_pairs)(Pairs *pairs, Pool *pool, Error *error); /* NULL: it takes those of the estimator before */
    bool (*estimate)(Estimation *state, Estimate *estimate, Error *error);
} Estimator;

static const Estimator ESTIMATORS[] = {
    {"the end view", HALF_TURN, NO_MATCH, FULL_MATCH, pairs_from_opposite_views, by_details},
    {"the seam", HALF_TURN, NO_MATCH, FULL_MATCH, pairs_from_seam, by_details},
    {"the seam's outline", HALF_TURN, NO_MATCH, IMPRECISE, NULL, by_outline},
    {"what moves at the seam", HALF_TURN, PARTIAL_MATCH, FULL_MATCH, NULL, by_moving_seam},
    {"what moves in opposite views", FULL_TURN, NO_MATCH, FULL_MATCH, pairs_from_opposite_views, by_moving_details},
    {"the overlap's moments", FULL_TURN, NO_MATCH, PARTIAL_MATCH, NULL, by_moments},
    {"the mean view", FULL_TURN, NO_MATCH, IMPRECISE, pairs_from_opposite_means, by_still_details},
};

static bool run_estimator(const Estimator *estimator, Estimation *state, Estimate *estimate, Error *error) {
    const Views *views = state->views;
    if (estimator->make_pairs &&
        !(estimator->make_pairs(&state->pairs, state->pool, error) && update_outlines(state, error)))
        return false;
    if (state->pairs.count == 0) return true;
    if (!estimator->estimate(state, estimate, error)) return false;
    const Peak *peak = &estimate->peak;
    const AxisLine axis = isfinite(estimate->fit.deviation) ? estimate->fit.axis : peak->axis;
    log_verbose("centre by %s: %.2f +- %.2f; peak of %.3g, next %.3g at %.1f; outlines correlate by %.2f",
                estimator->name, views_detector_column(views, axis.center), estimate->fit.deviation, peak->height,
                peak->rival_height, views_detector_column(views, peak->rival_center), outline_on(state, axis));
    return true;
}

/* Returns false if the two give different centres, which cancel each other. */
static bool keep_better(Estimation *state, Estimate estimate) {
    Estimate *best = &state->best;
    if (estimate.verdict >= STILL_OUTLINE && contradicts_best(state, estimate.fit.axis)) {
        *best = (Estimate){.verdict = AMBIGUOUS,
                           .peak = {.axis = estimate.fit.axis, .rival_center = best->fit.axis.center}};
        return false;
    }
    if (estimate.verdict > best->verdict || best->verdict == NO_MATCH ||
        (estimate.verdict == best->verdict && estimate.fit.deviation < best->fit.deviation))
        *best = estimate;
    return true;
}

bool estimate_axis(const Views *views, Pool *pool, Estimate *best, Error *error) {
    Estimation state = {.views = views, .pool = pool, .pairs.views = views, .still = !views->moves};
    const bool full_turn = is_full_turn(views);
    bool ok = true;
    for (const Estimator *next = ESTIMATORS; ok && next < ESTIMATORS + COUNT_OF(ESTIMATORS); next++) {
        const Verdict so_far = state.best.verdict;
        if ((next->scans == FULL_TURN) != full_turn || so_far < next->from || so_far > next->to) continue;
        Estimate estimate = {.verdict = NO_MATCH, .fit.deviation = INFINITY};
        ok = run_estimator(next, &state, &estimate, error);
        if (!keep_better(&state, estimate)) break;
    }
    free(state.pairs.profiles);
    free(state.outlines);
    *best = state.best;
    return ok;
}
