#include "plan/coverage.h"

#include "base/findings.h"
#include "base/log.h"
#include "geometry/angles.h"

/* A gap this wide is a wedge even if all are alike, as they can be between three views or fewer. */
enum { WIDEST_STEP_DEG = 50 };

static void report_coverage(const Geometry *geometry, double wedge_deg) {
    if (wedge_deg > 0)
        finding_report(
            (Finding){.code = FINDING_MISSING_WEDGE, .has_value = true, .value = wedge_deg},
            "the views leave a missing wedge of %.1f degrees, so the slices will show streaks and too low values",
            wedge_deg);
    const double turns = turns_scanned(geometry->angles, geometry->views);
    if (turns > 1.02)
        log_warning("the views span %.2f turns, which are averaged; set input.views to use one of them", turns);
}

/* A half acquisition's two sides are different rays, so its directions repeat only after a full turn. */
bool cover_directions(Geometry *geometry, Heap *heap, Error *error) {
    const double period = geometry->overlap.direction != 0 ? 2 * M_PI : M_PI;
    double *weights = heap_allocate(heap, geometry->views, sizeof *weights, error), missing, gap_deg;
    if (!weights || !view_weights(geometry->angles, geometry->views, period, weights, &missing, error) ||
        !widest_gap(geometry->angles, geometry->views, period, &gap_deg, error))
        return false;
    geometry->weights = weights;
    report_coverage(geometry, missing == 0 && gap_deg > WIDEST_STEP_DEG ? gap_deg : missing * 180 / M_PI);
    return true;
}
