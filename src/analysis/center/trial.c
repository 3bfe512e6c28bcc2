#include "analysis/center/trial.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/center/shape.h"
#include "base/log.h"

static const double LEAST_OVERLAP = M_PI / 6; /* of angles with opposites, to count as a full turn */
static const double LEAST_EVIDENCE = 15, LEAD_OVER_RIVAL = 1.5;
/* Correlations of the outlines, from the least that any centre needs. */
static const double LEAST_OUTLINE = 0.25, FAIR_OUTLINE = 0.6, GOOD_OUTLINE = 0.75, SURE_OUTLINE = 0.85,
                    CLOSE_OUTLINE = 0.95;
static const double MOST_ASYMMETRY = 0.1, LEAST_SHARE = 0.1, MOST_MISFIT = 2;

typedef struct {
    const Views *views;
    Pool *pool;
    Pairs pairs;
    float *outlines;
    bool still; /* the pairs can only match in what does not change with the angle */
    bool is_full_turn, contradicted;
    Finding best;
} Trial;

static bool shows_centred_body(const Views *views, Axis axis) {
    for (int row = 0; row < views->search->row_count; row++) {
        const double center = axis_column(axis, views->search->rows[row]);
        if (center > 0 && center < views->search->width - 1 && views_show_centred_body(views, row, center)) return true;
    }
    return false;
}

static bool is_central(const CenterSearch *search, Axis axis) {
    return fabs(2 * axis.center - search->width) < search->width / 2.0;
}

/* A full turn's mean view is symmetric about the axis, but not about a wall, which has air on one side. */
static bool is_lopsided(const Views *views, Axis axis) {
    for (int row = 0; row < views->search->row_count; row++)
        if (views->moves[row] &&
            views_asymmetry(views, row, axis_column(axis, views->search->rows[row])) < MOST_ASYMMETRY)
            return false;
    return true;
}

/* Whatever turns passes through an offset axis's overlap. What matches in bare air is a drifting beam. */
static bool lies_in_air(const Views *views, Axis axis) {
    if (is_central(views->search, axis)) return false;
    for (int row = 0; row < views->search->row_count; row++)
        if (views_overlap_share(views, row, axis_column(axis, views->search->rows[row])) > LEAST_SHARE) return false;
    return true;
}

static bool defies_mean_view(const Views *views, Axis axis) {
    return is_lopsided(views, axis) || lies_in_air(views, axis);
}

static bool is_imprecise(const Trial *trial, AxisFit fit) {
    return fit.deviation > fmax(1.5, trial->views->search->width / 200.0);
}

static Verdict judge_fit(const Trial *trial, AxisFit fit, Verdict at_best) {
    const CenterSearch *search = trial->views->search;
    if (!isfinite(fit.deviation) || (trial->still && !shows_centred_body(trial->views, fit.axis))) return NO_MATCH;
    if (is_imprecise(trial, fit)) return IMPRECISE;
    const double match = outline_match(search, trial->outlines, fit.axis);
    if (match < LEAST_OUTLINE) return NO_MATCH;
    if (trial->still) return STILL_OUTLINE;
    if (trial->is_full_turn && match < SURE_OUTLINE && defies_mean_view(trial->views, fit.axis)) return NO_MATCH;
    return match < GOOD_OUTLINE ? PARTIAL_MATCH : at_best;
}

/* Two methods that point to different columns cancel each other. */
static bool contradicts_best(Trial *trial, Axis axis) {
    const double found = axis_column(trial->best.fit.axis, axis.row);
    if (trial->best.verdict < STILL_OUTLINE || fabs(axis.center - found) <= 3 + trial->views->search->width / 100.0)
        return false;
    trial->best = (Finding){.verdict = AMBIGUOUS, .peak = {.axis = axis, .rival_center = found}};
    trial->contradicted = true;
    return true;
}

static void keep_if_best(Trial *trial, Finding finding) {
    if (finding.verdict >= STILL_OUTLINE && contradicts_best(trial, finding.fit.axis)) return;
    if (finding.verdict > trial->best.verdict ||
        (finding.verdict == trial->best.verdict && finding.fit.deviation < trial->best.fit.deviation))
        trial->best = finding;
}

/* Noise loosens a full turn's match at every scale. A beam whose profile drifts does so at the broad scales alone, and
 * pulls the centre with it. */
static bool doubt_broad_mismatch(const Trial *trial, Finding *finding, Error *error) {
    if (!trial->is_full_turn || finding->verdict != FULL_MATCH ||
        outline_match(trial->views->search, trial->outlines, finding->fit.axis) >= CLOSE_OUTLINE)
        return true;
    ShapeMatch match;
    if (!match_shapes(&trial->pairs, finding->fit.axis, &match, error)) return false;
    if (match.misfit > MOST_MISFIT) finding->verdict = PARTIAL_MATCH;
    return true;
}

/* Refines a peak that is worth it, and keeps the finding if it is the best so far. */
static bool pursue(Trial *trial, const char *method, Peak peak, Verdict verdict, Error *error) {
    Finding finding = {verdict, peak, {peak.axis, INFINITY}};
    if (verdict >= PARTIAL_MATCH) {
        if (!refine_axis(&trial->pairs, peak.axis, measure_offset, trial->pool, &finding.fit, error)) return false;
        finding.verdict = judge_fit(trial, finding.fit, verdict);
        if (!doubt_broad_mismatch(trial, &finding, error)) return false;
    }
    const double shift = trial->views->mean_shift;
    log_verbose("centre by %s: peak of %.3g at %.1f, next %.3g at %.1f; refined to %.2f +- %.2f, match %.2f", method,
                peak.height, peak.axis.center - shift, peak.rival_height, peak.rival_center - shift,
                finding.fit.axis.center - shift, finding.fit.deviation,
                outline_match(trial->views->search, trial->outlines, finding.fit.axis));
    keep_if_best(trial, finding);
    return true;
}

static Verdict judge_peak(Peak peak, double least_height, Verdict at_best) {
    if (peak.height < least_height) return NO_MATCH;
    return peak.height < LEAD_OVER_RIVAL * peak.rival_height ? AMBIGUOUS : at_best;
}

/* A small detector holds little evidence. It will do if the outline agrees, where the overlap is long. */
static Verdict judge_details(const Trial *trial, Peak peak) {
    const CenterSearch *search = trial->views->search;
    const double match = outline_match(search, trial->outlines, peak.axis);
    if (peak.height >= LEAST_EVIDENCE || match < FAIR_OUTLINE || !is_central(search, peak.axis))
        return judge_peak(peak, LEAST_EVIDENCE, FULL_MATCH);
    return judge_peak(peak, LEAST_EVIDENCE / 3, match < CLOSE_OUTLINE ? PARTIAL_MATCH : FULL_MATCH);
}

static bool try_details(Trial *trial, const char *method, Error *error) {
    Peak peak;
    return trial->pairs.count == 0 || (find_evidence_peak(&trial->pairs, trial->outlines, trial->pool, &peak, error) &&
                                       pursue(trial, method, peak, judge_details(trial, peak), error));
}

/* For a sample whose details changed during the scan, or move too far between views. */
static bool try_outline(Trial *trial, Error *error) {
    if (trial->pairs.count == 0 || trial->contradicted || trial->best.verdict >= STILL_OUTLINE) return true;
    const Peak peak = find_outline_peak(trial->views->search, trial->outlines);
    return pursue(trial, "the outline", peak, judge_peak(peak, FAIR_OUTLINE, PARTIAL_MATCH), error);
}

static int64_t curve_values(const Trial *trial) {
    return (int64_t)(trial->views->search->row_count + 1) * 2 * trial->views->search->width;
}

/* A row of air holds only stripes, and each stripe is its own mirror image. */
static void discredit_still_rows(const Trial *trial) {
    const size_t centres = 2 * (size_t)trial->views->search->width;
    for (int row = 0; row < trial->views->search->row_count; row++)
        if (!trial->views->moves[row]) memset(trial->outlines + (size_t)row * centres, 0, centres * sizeof(float));
}

static bool trace_outlines(Trial *trial, Error *error) {
    free(trial->outlines);
    trial->outlines = allocate(curve_values(trial), sizeof *trial->outlines, error);
    if (!trial->outlines) return false;
    if (trial->pairs.count > 0 && !correlate_outlines(&trial->pairs, trial->pool, trial->outlines, error)) return false;
    if (!trial->is_full_turn && !trial->still) discredit_still_rows(trial);
    return true;
}

typedef bool (*PairMaker)(const Views *views, Pool *pool, Pairs *pairs, Error *error);

static bool make_pairs(Trial *trial, PairMaker make, Error *error) {
    free(trial->pairs.profiles);
    return make(trial->views, trial->pool, &trial->pairs, error) && trace_outlines(trial, error);
}

/* Broad rings may be symmetric about a false axis. Then what moves points elsewhere. */
static bool check_moving_part(Trial *trial, Error *error) {
    if (trial->pairs.count == 0 || trial->best.verdict < PARTIAL_MATCH) return true;
    Peak peak;
    pairs_subtract_mean_view(&trial->pairs);
    if (!trace_outlines(trial, error) || !find_evidence_peak(&trial->pairs, trial->outlines, trial->pool, &peak, error))
        return false;
    if (judge_peak(peak, LEAST_EVIDENCE, FULL_MATCH) == FULL_MATCH &&
        outline_match(trial->views->search, trial->outlines, peak.axis) > FAIR_OUTLINE)
        contradicts_best(trial, peak.axis);
    return true;
}

static bool try_half_turn(Trial *trial, Error *error) {
    trial->still = !views_show_motion(trial->views);
    return make_pairs(trial, pairs_from_opposite_views, error) && try_details(trial, "the end view", error) &&
           make_pairs(trial, pairs_from_seam, error) && try_details(trial, "the seam", error) &&
           try_outline(trial, error) && check_moving_part(trial, error);
}

/* The whole outline must agree too, since a wobbling edge resembles its own mirror image. But rings spoil it, so a
 * close match of the moving part alone can stand in. */
static bool keep_moving_part(Trial *trial, Error *error) {
    float *whole = trial->outlines;
    trial->outlines = NULL;
    pairs_keep_moving_part(&trial->pairs);
    const bool ok = trace_outlines(trial, error);
    for (int64_t i = 0; ok && i < curve_values(trial); i++)
        trial->outlines[i] = fmaxf(whole[i], 1 - 4 * (1 - trial->outlines[i]));
    free(whole);
    return ok;
}

/* A wobbling wall matches its mirror image in the odd part alone, and a drifting beam in the even part alone. A drift
 * too slight to see can still bend the shape by half a pixel, so it is never a full match. */
static Verdict judge_shape(const Trial *trial, AxisFit fit, ShapeMatch match) {
    if (!isfinite(fit.deviation) || fmin(match.even, match.odd) < LEAST_EVIDENCE || match.misfit > MOST_MISFIT ||
        defies_mean_view(trial->views, fit.axis))
        return NO_MATCH;
    return is_imprecise(trial, fit) ? IMPRECISE : PARTIAL_MATCH;
}

static bool pursue_shape(Trial *trial, Axis start, Error *error) {
    if (trial->contradicted || !(start.center > 0)) return true;
    Finding finding = {.peak.axis = start};
    ShapeMatch match;
    if (!refine_axis(&trial->pairs, start, measure_shape_offset, trial->pool, &finding.fit, error) ||
        !match_shapes(&trial->pairs, finding.fit.axis, &match, error))
        return false;
    finding.verdict = judge_shape(trial, finding.fit, match);
    log_verbose("centre by the overlap's shape: %.2f +- %.2f, evidence %.3g even and %.3g odd, misfit %.2f",
                finding.fit.axis.center - trial->views->mean_shift, finding.fit.deviation, match.even, match.odd,
                match.misfit);
    if (finding.verdict != NO_MATCH) keep_if_best(trial, finding);
    return true;
}

/* In a faint sample's short overlap, the details at most hint at the axis. But the broad shapes can fix it. */
static bool try_shapes(Trial *trial, Axis hint, Error *error) {
    if (trial->best.verdict == FULL_MATCH || trial->best.verdict == AMBIGUOUS || !views_show_motion(trial->views))
        return true;
    Axis ends[2];
    return guess_axes_from_shapes(&trial->pairs, hint.row, trial->pool, ends, error) &&
           pursue_shape(trial, hint, error) && pursue_shape(trial, ends[0], error) &&
           pursue_shape(trial, ends[1], error);
}

static bool try_full_turn(Trial *trial, Error *error) {
    Peak peak;
    if (!make_pairs(trial, pairs_from_opposite_views, error) || !keep_moving_part(trial, error) ||
        !find_evidence_peak(&trial->pairs, trial->outlines, trial->pool, &peak, error) ||
        !pursue(trial, "what moves in opposite views", peak, judge_details(trial, peak), error) ||
        !try_shapes(trial, peak.axis, error))
        return false;
    if (trial->best.verdict >= PARTIAL_MATCH || trial->contradicted) return true;
    trial->still = true;
    return make_pairs(trial, pairs_from_opposite_means, error) && try_details(trial, "the mean view", error);
}

bool is_full_turn(const Views *views) {
    return opposite_views_span(views) >= LEAST_OVERLAP;
}

bool try_methods(const Views *views, Pool *pool, Finding *best, Error *error) {
    Trial trial = {.views = views, .pool = pool, .best.fit.deviation = INFINITY};
    trial.is_full_turn = is_full_turn(views);
    const bool ok = trial.is_full_turn ? try_full_turn(&trial, error) : try_half_turn(&trial, error);
    free(trial.pairs.profiles);
    free(trial.outlines);
    *best = trial.best;
    return ok;
}
