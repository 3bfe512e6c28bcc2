#include "analysis/center/verdict.h"

#include <math.h>

#include "analysis/center/thresholds.h"

Verdict judge_peak(Peak peak, double least_height, Verdict at_best) {
    if (peak.height < least_height) return NO_MATCH;
    return peak.height < LEAD_OVER_RIVAL * peak.rival_height ? AMBIGUOUS : at_best;
}

static bool is_central(const Views *views, Peak peak) {
    return fabs(2 * peak.axis.center - views->width) < views->width / 2.0;
}

bool is_suspect(const Views *views, Peak peak) {
    return peak.height >= (is_central(views, peak) ? SUSPECT_LIKELIHOOD : LEAST_LIKELIHOOD);
}

Verdict judge_detail_peak(const Views *views, Peak peak, double outline) {
    if (peak.height >= LEAST_LIKELIHOOD || outline < FAIR_OUTLINE || !is_central(views, peak))
        return judge_peak(peak, LEAST_LIKELIHOOD, FULL_MATCH);
    return judge_peak(peak, LEAST_CENTRAL_LIKELIHOOD, outline < CLOSE_OUTLINE ? PARTIAL_MATCH : FULL_MATCH);
}

/* A full turn's mean view is level across the axis, but not across a tube's wall, which has air on one side. */
static bool is_lopsided(const Views *views, AxisLine axis) {
    for (int row = 0; row < views->row_count; row++) {
        const RowSummary *summary = &views->summaries[row];
        const int twice = views_nearest_twice(views, axis_column(axis, views->search->rows[row]));
        const int first = views_overlap_start(views, 0, twice), count = (twice + 1) / 2 - first;
        double difference = 0;
        for (int u = first; u < first + count; u++) difference += summary->mean[u] - summary->mean[twice - u];
        if (summary->moves && fabs(difference) <= MOST_ASYMMETRY * count * summary->contrast) return false;
    }
    return true;
}

/* Whether the mean view is that of a body centred on `center`, rather than of stripes or an uneven beam. */
static bool shows_centred_body(const RowSummary *summary, int width, double center) {
    if (!(center > 0 && center < width - 1)) return false;
    const float *mean = summary->mean, *stripes = summary->stripes;
    double most = -INFINITY, steepest = 0, asymmetry = 0, strongest_stripe = 0;
    for (int u = 0; u < width; u++) {
        const int mirrored = clamp_int((int)lround(2 * center) - u, 0, width - 1);
        const double difference = mean[u] + stripes[u] - mean[mirrored] - stripes[mirrored];
        most = fmax(most, mean[u]);
        steepest = fmax(steepest, fabsf(mean[min_int(u + 2, width - 1)] - mean[u]) / 2);
        asymmetry += difference * difference / width;
        strongest_stripe = fmax(strongest_stripe, fabsf(stripes[u]));
    }
    const double contrast = most - (mean[0] + mean[width - 1]) / 2;
    return contrast > BODY_OVER_ASYMMETRY * sqrt(asymmetry) && contrast > strongest_stripe &&
           steepest * fmax(BODY_EDGE_SHARE * width, LEAST_WIDTH) > contrast;
}

static Verdict judge_precision(const Views *views, AxisFit fit, Verdict at_best) {
    if (!isfinite(fit.deviation)) return NO_MATCH;
    return fit.deviation > fmax(MOST_DEVIATION, MOST_DEVIATION_SHARE * views->width) ? IMPRECISE : at_best;
}

Verdict judge_moving_fit(const Views *views, AxisFit fit, double outline, Verdict at_best) {
    if (outline < SURE_OUTLINE && is_full_turn(views) && is_lopsided(views, fit.axis)) return NO_MATCH;
    return judge_precision(views, fit, outline < GOOD_OUTLINE ? PARTIAL_MATCH : at_best);
}

Verdict judge_still_fit(const Views *views, AxisFit fit) {
    for (int row = 0; row < views->row_count; row++)
        if (shows_centred_body(&views->summaries[row], views->width, axis_column(fit.axis, views->search->rows[row])))
            return judge_precision(views, fit, STILL_OUTLINE);
    return NO_MATCH;
}

/* A wobbling wall matches its mirror image in the odd moments alone, and a drifting beam in the even ones alone. */
static bool moments_match(MomentMatch match) {
    return fmin(match.even, match.odd) >= LEAST_LIKELIHOOD && match.misfit <= MOST_MISFIT;
}

/* A disturbance with a chi-square of X pulls a fit by at most sqrt(X) standard errors. The part of a beam's drift that
 * pulls is hidden in the fit, and is taken to be no larger than the part that is left over. */
bool is_pinned(AxisFit fit, MomentMatch match) {
    return moments_match(match) && fit.deviation * sqrt(NOISE_SIGMAS * NOISE_SIGMAS + match.excess) <= HARMFUL_ERROR;
}

bool is_pinned_by_details(AxisFit fit, Peak peak) {
    return peak.height >= SURE_LIKELIHOOD && NOISE_SIGMAS * fit.deviation <= HARMFUL_ERROR;
}

Verdict judge_moment_fit(const Views *views, AxisFit fit, MomentMatch match) {
    if (!moments_match(match) || is_lopsided(views, fit.axis)) return NO_MATCH;
    return judge_precision(views, fit, is_pinned(fit, match) ? FULL_MATCH : PARTIAL_MATCH);
}
