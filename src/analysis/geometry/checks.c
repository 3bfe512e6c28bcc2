#include "analysis/geometry/checks.h"

#include <stdio.h>

#include "base/findings.h"
#include "base/log.h"

static const double SIGNIFICANT = 5; /* standard errors */

static bool exceeds(Estimate estimate, double least) {
    return fabs(estimate.value) > fmax(least, SIGNIFICANT * estimate.deviation);
}

/* Reversing the angles mirrors the sample, and with it the lean, so in laminography either may be at fault. */
static bool check_sense(const Input *input, const GeometryMeasures *measures, GeometryVerdict *verdict) {
    if (!measures->backwards) return true;
    const GeometrySettings *given = &input->settings->geometry;
    Finding finding = {.code = FINDING_ANGLES_DOUBTFUL};
    snprintf(finding.remedy, sizeof finding.remedy, "geometry.reverse_angles = %s",
             given->reverse_angles ? "no" : "yes");
    if (input->beam.lean == 0)
        finding_report(finding,
                       "the rays that the cone measures twice agree only if the sample turns against the angles, and "
                       "the wrong sense doubles every edge; set %s, or input.flip if the frames are mirrored",
                       finding.remedy);
    else
        finding_report(finding,
                       "details circle on the detector against the way that the angles and the lean give them, which "
                       "smears every slice; set %s, or geometry.laminography_deg = %g: the two volumes are mirror "
                       "images, and the views cannot tell which is true",
                       finding.remedy, -given->laminography_deg);
    snprintf(verdict->cause, sizeof verdict->cause, "the sense of the turn (%s)", finding.remedy);
    verdict->wrong_angles = true;
    return false;
}

static bool check_span(const Input *input, const GeometryMeasures *measures, GeometryVerdict *verdict) {
    if (isnan(measures->span.factor)) return true;
    const int *frames = input->selection.frames;
    double span = fabs(measures->true_step_deg) * (frames[input->selection.views - 1] - frames[0]);
    if (fabs(remainder(span, 180)) < 1.01 * fabs(measures->true_step_deg)) span = 180 * round(span / 180);
    finding_report((Finding){.code = FINDING_ANGLES_DOUBTFUL, .has_value = true, .value = span},
                   "the angles span %.0f degrees, but the views that mirror each other show a span of %.0f degrees, so "
                   "the slices are garbled; give the true angles with input.angles, or try input.angle_step_deg = %.9g",
                   measures->stated_span_deg, span, measures->true_step_deg);
    snprintf(verdict->cause, sizeof verdict->cause, "wrong angles (the views fit a span of %.0f degrees)", span);
    verdict->wrong_angles = true;
    return false;
}

/* Of what the tilt in use leaves. Where whole views do not tell, the centres of the sampled rows may. */
static void check_tilt(const Input *input, const GeometryMeasures *measures, GeometryVerdict *verdict) {
    const Scan *scan = input->scan;
    const Estimate whole = mirror_mean_tilt(measures->pairs, measures->pair_count),
                   mirrored = {whole.value - measures->tilt, whole.deviation};
    const double slope = measures->search ? measures->search->slope : 0;
    const bool in_rows =
        fabs(slope) * measures->sampled_height >= 1 && fabs(slope - mirrored.value) < SIGNIFICANT * mirrored.deviation;
    if (exceeds(whole, 0)) verdict->tilt_deg = whole.value * 180 / M_PI;
    if (!exceeds(mirrored, 0) && !in_rows) return;
    const double left = exceeds(mirrored, 0) ? mirrored.value : atan(slope), center = measures->center;
    const double moved = fabs(left) * corner_distance(scan, center), drift = tan(left) * (scan->rows - 1) / 2;
    verdict->tilt_deg = (measures->tilt + left) * 180 / M_PI;
    if (moved <= 0.5) return;
    char beyond[64] = "";
    if (measures->tilt != 0) snprintf(beyond, sizeof beyond, " beyond the %g corrected", measures->tilt * 180 / M_PI);
    const Finding finding = {.code = FINDING_AXIS_TILTED,
                             .has_value = true,
                             .value = left * 180 / M_PI,
                             .remedy = "geometry.tilt_deg = auto"};
    finding_report(
        finding,
        "the rotation axis is tilted by %.3f degrees%s: the centre drifts from %.2f at row 0 to %.2f at row %d, "
        "and the detector's corners are %.1f pixels out of place, which blurs what lies far from the axis or "
        "the middle row; set geometry.tilt_deg = %s%.3f",
        finding.value, beyond, center - drift, center + drift, scan->rows - 1, moved,
        isnan(input->settings->geometry.tilt_deg) ? "" : "auto, or ", verdict->tilt_deg);
    snprintf(verdict->cause, sizeof verdict->cause, "an axis tilted by %.2f degrees (geometry.tilt_deg)",
             verdict->tilt_deg);
}

/* The centre of a pair moves by half of what the sample does. */
static double wander_between_pairs(const GeometryMeasures *measures) {
    double most = 0;
    for (int i = 0; i < measures->pair_count; i++)
        for (int j = 0; j < i; j++) {
            const Estimate a = measures->pairs[i].center, b = measures->pairs[j].center;
            const Estimate moved = {2 * (a.value - b.value), 2 * (a.deviation + b.deviation)};
            if (exceeds(moved, 1.5)) most = fmax(most, fabs(moved.value));
        }
    return most;
}

static void check_motion(const Input *input, const GeometryMeasures *measures, GeometryVerdict *verdict) {
    const Jump *jump = &measures->jump;
    const double wander = fmax(fmax(measures->mass.wander, jump->pixels), wander_between_pairs(measures));
    char where[80] = "";
    if (jump->pixels > 0)
        snprintf(where, sizeof where, ", with a jump between views %d and %d", jump->views[0], jump->views[1]);
    double rise = 0;
    for (int i = 0; i < measures->pair_count; i++)
        if (exceeds(measures->pairs[i].rise, 1)) rise = fmax(rise, fabs(measures->pairs[i].rise.value));
    if (rise > 0)
        finding_report((Finding){.code = FINDING_SAMPLE_MOVED, .has_value = true, .value = rise},
                       "the sample moved along the axis by %.1f pixels within half a turn%s, so each slice mixes "
                       "different heights; measure each view's shift with geometry.align, or give it with "
                       "geometry.vertical_shifts",
                       rise, selection_moves_vertically(&input->selection) ? ", beyond its vertical shifts" : "");
    if (wander > 0)
        finding_report((Finding){.code = FINDING_SAMPLE_MOVED,
                                 .views = jump->views,
                                 .view_count = where[0] ? 2 : 0,
                                 .has_value = true,
                                 .value = wander},
                       "the sample strays sideways by at least %.1f pixels from the path that the angles%s give it%s, "
                       "which doubles or smears edges; check the angles, then %s with geometry.shifts",
                       wander, input->settings->geometry.shifts[0] ? " and shifts" : "", where,
                       beam_crosses_rows(&input->beam) ? "give each view's shift"
                                                       : "measure each view's shift with geometry.align, or give it");
    if (rise > 0 || wander > 0) snprintf(verdict->cause, sizeof verdict->cause, "a sample that moved");
}

/* Of the axis from the middle of the columns in use, as a share of their width. */
static double axis_offset(const Input *input, const GeometryMeasures *measures) {
    const Span columns = selection_columns(&input->selection);
    return (measures->center - (columns.first + columns.end - 1) / 2.0) / span_length(columns);
}

/* When nothing else explains why opposite views differ. In the overlap of a half acquisition, nothing need move. A time
 * series asks this of several steps together, since its sample may change in any one. */
static void check_match(const Input *input, const GeometryMeasures *measures, const GeometryVerdict *verdict) {
    if (!measures->span.unmatched || measures->approximate || measures->search || verdict->cause[0] ||
        isnan(input->settings->geometry.center) || fabs(axis_offset(input, measures)) > 0.1 ||
        input->settings->input.is_time_step)
        return;
    finding_report((Finding){.code = FINDING_ANGLES_DOUBTFUL},
                   "views that should be opposite are not mirror images about any column, and no other span fits; if "
                   "the sample kept its shape, the angles are wrong and the slices garbled, so check input.angles");
}

/* In a half acquisition, the sample is meant to cross the side near the axis. */
static void check_field(const Input *input, const GeometryMeasures *measures) {
    const double offset = axis_offset(input, measures);
    const bool *shaded = measures->mass.shades_side;
    const bool half_acquisition = measures->stated_span_deg > 260 && !(fabs(offset) <= 0.1) &&
                                  input->settings->geometry.half_acquisition != CHOICE_NO;
    if (half_acquisition ? !shaded[offset < 0] || isnan(offset) : !shaded[0] && !shaded[1]) return;
    finding_report((Finding){.code = FINDING_SAMPLE_WIDER_THAN_FIELD},
                   "the sample reaches past the columns in use, so shapes are right but values are offset, most of all "
                   "near the rim; compare values only with their surroundings, and keep reconstruction.padding = edge");
}

static void log_pairs(const GeometryMeasures *measures) {
    for (int i = 0; i < measures->pair_count; i++) {
        const MirrorFit *fit = &measures->pairs[i];
        log_verbose("opposite views: centre %.2f +- %.2f, tilt %.3f +- %.3f degrees, rise %.2f +- %.2f",
                    fit->center.value, fit->center.deviation, fit->tilt.value * 180 / M_PI,
                    fit->tilt.deviation * 180 / M_PI, fit->rise.value, fit->rise.deviation);
    }
}

/* With wrong angles, the other measurements mean nothing. */
GeometryVerdict check_geometry(const Input *input, const GeometryMeasures *measures) {
    GeometryVerdict verdict = {.tilt_deg = NAN};
    log_pairs(measures);
    if (!check_sense(input, measures, &verdict) || !check_span(input, measures, &verdict)) return verdict;
    if (!beam_crosses_rows(&input->beam)) check_tilt(input, measures, &verdict);
    check_motion(input, measures, &verdict);
    check_match(input, measures, &verdict);
    check_field(input, measures);
    return verdict;
}
