#include "analysis/geometry/tilt.h"

#include "analysis/geometry/opposites_read.h"
#include "analysis/geometry/pictures.h"
#include "analysis/geometry/tilt_fit.h"
#include "base/findings.h"
#include "base/log.h"

enum { FLATS = 8, LEAST_BINNED_HEIGHT = 24, SMOOTH_PASSES = 14, SHARP_PASSES = 3, LEAST_MOVING_PAIRS = 3 };
static const double DEGREE = M_PI / 180;

/* In pixels at the detector's furthest corner: a tilt that is not worth a resampling, and the standard errors of one
 * that is found closely, and of one that still serves with a warning. */
static const double NEGLIGIBLE = 0.05, CLOSE = 0.25 / 2, ROUGH = 1.0 / 3;
static const double CONTRADICTING = 3; /* standard errors */
static const double SAME_AXIS = 0.1;   /* of the distance to that corner; the sample may have drifted */

/* The axis as each pair sees it. */
typedef struct {
    MirrorFit pairs[MOST_OPPOSITES];
    Estimate tilt;
} Axes;

/* The bins stay square, unless too few rows would be left. */
static bool make_level(const Opposites *fine, int binning, Opposites *level, Heap *heap, Error *error) {
    *level = *fine;
    const int down = clamp_int(fine->height / LEAST_BINNED_HEIGHT, 1, binning);
    return binning == 1 || pictures_bin(fine, fine->count, binning, down, level, heap, error);
}

static int checked_binning(const Opposites *fine) {
    return divide_up(max_int(fine->width, fine->height), CHECKED_SIDE);
}

/* The fit of each pair alone finds a sample that moved far. Its values count where they are sure to a bin. */
static bool start_pairs(const Opposites *fine, Axis axis, Pool *pool, Axes *axes, Error *error) {
    Heap heap = {0};
    Opposites level;
    const bool ok = make_level(fine, checked_binning(fine), &level, &heap, error) &&
                    mirror_fit_all(&level, axis, 0, pool, axes->pairs, error);
    for (MirrorFit *pair = axes->pairs; ok && pair < axes->pairs + level.count; pair++) {
        if (!(pair->center.deviation < level.bin_width)) pair->center.value = axis.center;
        if (!(pair->rise.deviation < level.bin_height)) pair->rise.value = 0;
    }
    axes->tilt = (Estimate){axis.tilt, INFINITY};
    heap_free(&heap);
    return ok;
}

/* Sharper pictures fix the tilt better until their noise wins, so the more certain result is kept. */
static bool improve(const Opposites *fine, int binning, int passes, Pool *pool, Axes *best, Error *error) {
    Heap heap = {0};
    Opposites level;
    Axes next = *best;
    const bool ok = make_level(fine, binning, &level, &heap, error) &&
                    tilt_fit(&level, passes, pool, next.pairs, &next.tilt, error);
    heap_free(&heap);
    log_verbose("tilt by %d pairs in bins of %d x %d: %.4f +- %.4f degrees", level.count, level.bin_width,
                level.bin_height, next.tilt.value / DEGREE, next.tilt.deviation / DEGREE);
    if (next.tilt.deviation < best->tilt.deviation) *best = next;
    return ok;
}

/* The blur's width is about halved from each fit to the next. */
static bool fit_coarse_to_fine(const Opposites *fine, Pool *pool, Axes *axes, Error *error) {
    const int checked = checked_binning(fine);
    axes->tilt.deviation = INFINITY;
    bool ok = improve(fine, 2 * checked, SMOOTH_PASSES, pool, axes, error) &&
              improve(fine, checked, SMOOTH_PASSES, pool, axes, error);
    for (int binning = checked; ok && binning > 0; binning /= 2)
        ok = improve(fine, binning, SHARP_PASSES, pool, axes, error);
    return ok;
}

/* A beam's horizontal bands mirror about any upright line, and pull the tilt towards 0. With several pairs, the mean
 * picture takes them out, with all errors of the flats. But it takes a round sample's outline too, so both are tried.
 */
static bool fit_pictures(const Input *input, Opposites *fine, TiltFit *fit, Error *error) {
    Axis axis = {.center = NAN};
    Axes whole;
    if (!axis_search(fine, input->pool, &axis, error)) return false;
    log_verbose("opposite views mirror each other best about column %.1f, tilted by %.1f degrees", axis.center,
                axis.tilt / DEGREE);
    if (!start_pairs(fine, axis, input->pool, &whole, error) || !fit_coarse_to_fine(fine, input->pool, &whole, error))
        return false;
    *fit = (TiltFit){.tilt = whole.tilt, .center = axis.center, .arm = corner_distance(input->scan, axis.center)};
    if (fine->count >= LEAST_MOVING_PAIRS) {
        Axes moving = whole;
        pictures_subtract_mean(fine);
        if (!fit_coarse_to_fine(fine, input->pool, &moving, error)) return false;
        if (moving.tilt.deviation < whole.tilt.deviation ||
            fabs(moving.tilt.value - whole.tilt.value) > CONTRADICTING * moving.tilt.deviation)
            fit->tilt = moving.tilt;
    }
    log_verbose("the tilt is %.4f +- %.4f degrees", fit->tilt.value / DEGREE, fit->tilt.deviation / DEGREE);
    return true;
}

bool tilt_find(const Sinograms *sinograms, int64_t room, TiltFit *fit, Error *error) {
    const Input *input = sinograms->input;
    Heap heap = {0};
    Opposites fine;
    *fit = (TiltFit){.tilt.deviation = INFINITY, .center = NAN};
    bool ok =
        opposites_choose(sinograms, FOR_TILT, &fine, error) && opposites_read(input, FLATS, room, &fine, &heap, error);
    if (ok && fine.height < LEAST_TILTED_HEIGHT)
        fit->why_not = "the views have too few rows in common";
    else if (ok && fine.count == 0)
        fit->why_not = "the scan has too few columns, or no views half a turn apart in steps of up to 4 degrees";
    else
        ok = ok && fit_pictures(input, &fine, fit, error);
    heap_free(&heap);
    return ok;
}

static double corner_error(const TiltFit *fit) {
    return fit->tilt.deviation * fit->arm;
}

double tilt_chosen_deg(const TiltFit *fit) {
    if (!(corner_error(fit) <= ROUGH) || fabs(fit->tilt.value) * fit->arm < NEGLIGIBLE) return 0;
    return round(1000 * fit->tilt.value / DEGREE) / 1000;
}

bool tilt_accept(const TiltFit *fit, double center, Error *error) {
    const char *advice = "compare tilts with --sweep, and set geometry.tilt_deg";
    const double value = fit->tilt.value / DEGREE, deviation = fit->tilt.deviation / DEGREE;
    if (!isfinite(deviation))
        return FAIL(error, STATUS_INPUT, "cannot find the axis's tilt: %s; %s",
                    fit->why_not ? fit->why_not : "opposite views show too little that mirrors about one line", advice);
    if (corner_error(fit) > ROUGH)
        return FAIL(error, STATUS_INPUT,
                    "cannot find the axis's tilt closely enough: opposite views give %.3f +- %.3f degrees; %s", value,
                    deviation, advice);
    if (fabs(fit->center - center) > SAME_AXIS * fit->arm)
        return FAIL(error, STATUS_INPUT,
                    "cannot find the axis's tilt: opposite views mirror each other best about column %.1f, but the "
                    "axis is at %.1f; check geometry.center, or %s",
                    fit->center, center, advice);
    if (corner_error(fit) > CLOSE)
        finding_report((Finding){.code = FINDING_TILT_DOUBTFUL},
                       "the tilt found, %.3f +- %.3f degrees, is in doubt: it may leave the detector's corners %.1f "
                       "pixels out of place, which blurs them; %s",
                       value, deviation, 3 * corner_error(fit), advice);
    log_info("tilt found: %.3f degrees", tilt_chosen_deg(fit));
    return true;
}
