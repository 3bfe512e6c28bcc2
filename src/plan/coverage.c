#include "plan/coverage.h"

#include "base/findings.h"
#include "base/log.h"
#include "geometry/angles.h"
#include "geometry/divergent.h"
#include "input/near_edge.h"

/* A gap this wide is a wedge even if all are alike, as they can be between three views or fewer. */
enum { WIDEST_STEP_DEG = 50 };

static Finding missing_wedge(double degrees) {
    return (Finding){.code = FINDING_MISSING_WEDGE, .has_value = true, .value = degrees};
}

/* Weighs the views as an ordinary scan's, in which opposite views hold the same rays. */
static bool weigh_half_turn(const Geometry *geometry, double *weights, Error *error) {
    double missing, gap_deg;
    if (!view_weights(geometry->angles, geometry->views, M_PI, weights, &missing, error) ||
        !widest_gap(geometry->angles, geometry->views, M_PI, &gap_deg, error))
        return false;
    const double wedge_deg = missing == 0 && gap_deg > WIDEST_STEP_DEG ? gap_deg : missing * 180 / M_PI;
    if (wedge_deg > 0)
        finding_report(
            missing_wedge(wedge_deg),
            "the views leave a missing wedge of %.1f degrees, so the slices will show streaks and too low values; %s",
            wedge_deg,
            geometry->beam == &DIVERGENT_BEAM ? "check the angles, input.views and input.exclude"
                                              : "reconstruction.method = tv copes best with that");
    return true;
}

/* A half acquisition's two sides are different rays, so its directions repeat only after a full turn. A view with an
 * opposite shares the overlap with it, and one without must count whole. At the border of a wedge a view is partly
 * both: it is taken for the greater part, and weighted so that the ray through the axis still counts once. */
static bool weigh_turn(const Input *input, Geometry *geometry, double *weights, Heap *heap, Error *error) {
    double *centers = heap_allocate(heap, geometry->views, sizeof *centers, error),
           *shares = heap_allocate(heap, geometry->views, sizeof *shares, error), missing;
    if (!centers || !shares || !view_weights(geometry->angles, geometry->views, 2 * M_PI, weights, &missing, error) ||
        !unopposed_shares(geometry->angles, geometry->views, shares, error))
        return false;
    for (int view = 0; view < geometry->views; view++) {
        const bool alone = shares[view] > 0.5;
        weights[view] *= (1 + shares[view]) / (alone ? 2 : 1);
        centers[view] = geometry->centers[view] - (alone ? 2.0 * geometry->overlap.direction * geometry->columns : 0);
        geometry->lacks_opposites |= shares[view] > 0;
    }
    geometry->blend_centers = centers;
    bool crosses = false;
    if (geometry->lacks_opposites && !sample_crosses_edge(input, geometry->overlap.direction > 0, &crosses, error))
        return false;
    if (crosses)
        finding_report(missing_wedge(missing * 180 / M_PI),
                       "the sample reaches past the detector, and the half acquisition has a missing wedge of %.1f "
                       "degrees, so the slices will show streaks and wrong values, most of all over %.0f pixels from "
                       "the axis; check the angles, input.views and input.exclude",
                       missing * 180 / M_PI, geometry->overlap.half_width);
    return true;
}

static bool weigh_parallel(const Input *input, Geometry *geometry, double *weights, Heap *heap, Error *error) {
    return weigh_half_turn(geometry, weights, error) &&
           (geometry->overlap.direction == 0 || weigh_turn(input, geometry, weights, heap, error));
}

/* Half a turn and the fan hold every ray of a cone's middle plane, and Parker's weights count each once. */
static void take_short_scan(Geometry *geometry, Arc arc, double missing) {
    const double fan = 2 * atan(geometry->columns / 2.0 * geometry->divergence.inverse_source);
    const double lacking = fmax(M_PI + fan - arc.span, 0), gaps = fmax(missing - (2 * M_PI - arc.span), 0);
    geometry->short_scan = arc;
    if (lacking + gaps > fmax(M_PI / 180, arc.span / geometry->views))
        finding_report(missing_wedge((lacking + gaps) * 180 / M_PI),
                       "this cone needs views over half a turn plus its fan, %.1f degrees without a gap, and they "
                       "leave a missing wedge of %.1f degrees, so the slices will show streaks and wrong values; "
                       "check the angles, input.views and input.exclude",
                       (M_PI + fan) * 180 / M_PI, (lacking + gaps) * 180 / M_PI);
}

/* Opposite views hold different rays, so each counts half in a full turn. Where laminography or an offset detector
 * lacks part of one, the opposite views stand in, which is right only as far as the beam is parallel and upright. */
static bool weigh_divergent(const Input *input, Geometry *geometry, double *weights, Heap *heap, Error *error) {
    const Divergence *beam = &geometry->divergence;
    const bool offset = geometry->overlap.direction != 0;
    double missing, gap_deg;
    Arc arc;
    if (!view_weights(geometry->angles, geometry->views, 2 * M_PI, weights, &missing, error) ||
        !covered_arc(geometry->angles, geometry->views, &arc, error) ||
        !widest_gap_in_turn(geometry->angles, geometry->views, &gap_deg, error))
        return false;
    if (missing == 0 && gap_deg <= 2 * WIDEST_STEP_DEG) {
        for (int view = 0; !offset && view < geometry->views; view++) weights[view] /= 2;
        return true;
    }
    if (missing > 0 && !offset && beam->lean == 0) {
        take_short_scan(geometry, arc, missing);
        return true;
    }
    const double wedge_deg = missing > 0 ? missing * 180 / M_PI : gap_deg;
    const double misplaced = beam->radius * (fabs(sin(beam->lean)) + beam->radius * beam->inverse_source);
    if (misplaced > 0.5)
        finding_report(missing_wedge(wedge_deg),
                       "%s needs a full turn, and the views leave a missing wedge of %.1f degrees, so the slices will "
                       "show streaks and wrong values; check the angles, input.views and input.exclude",
                       beam->lean != 0 ? "laminography" : "this cone", wedge_deg);
    return weigh_parallel(input, geometry, weights, heap, error);
}

bool cover_directions(const Input *input, Geometry *geometry, Heap *heap, Error *error) {
    double *weights = heap_allocate(heap, geometry->views, sizeof *weights, error);
    geometry->weights = weights;
    geometry->blend_centers = geometry->centers;
    const bool divergent = geometry->beam == &DIVERGENT_BEAM;
    if (!weights || !(divergent ? weigh_divergent : weigh_parallel)(input, geometry, weights, heap, error))
        return false;
    const double turns = turns_scanned(geometry->angles, geometry->views);
    if (turns > 1.02)
        log_warning("the views span %.2f turns, which are averaged; set input.time_steps = turns for a time series, or "
                    "input.views to use one of them",
                    turns);
    return true;
}
