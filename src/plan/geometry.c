/* From the centre to the slice's size, the rays and the views' weights. */
#include <stdlib.h>

#include "base/log.h"
#include "plan/angles.h"
#include "plan/parts.h"

/* The axis in a view, in columns of the cropped and binned sinogram. */
static double view_center(const Plan *plan, double shift) {
    const Selection *selection = &plan->selection;
    return (plan->settings.geometry.center + shift - selection->first_column + 0.5) / selection->binning - 0.5;
}

static bool check_center(const Plan *plan, Error *error) {
    const Selection *selection = &plan->selection;
    const double center = view_center(plan, 0);
    if (center >= -0.5 && center <= selection->width - 0.5) return true;
    return FAIL(error, STATUS_USAGE,
                "geometry.center = %g lies outside columns %d to %d, which are in use; it counts in unbinned pixels of "
                "the uncropped detector",
                plan->settings.geometry.center, selection->first_column,
                selection->first_column + selection->width * selection->binning - 1);
}

/* A turn that lacks up to a quarter is still a turn, with a missing wedge. Taken for a half turn instead, its truncated
 * views would give wrong values everywhere. */
static bool decide_half_acquisition(Plan *plan, Error *error) {
    const Selection *selection = &plan->selection;
    Choice *choice = &plan->settings.geometry.half_acquisition;
    double gap;
    if (!widest_gap_in_turn(selection->angles, selection->views, &gap, error)) return false;
    const bool offset = fabs(view_center(plan, 0) - (selection->width - 1) / 2.0) > 0.1 * selection->width;
    const bool full_turn = gap < 91, beyond_half_turn = gap < 170;
    if (*choice == CHOICE_AUTO && offset && beyond_half_turn && !full_turn)
        log_warning("the axis is far from the middle, but the views lack %.0f degrees of a full turn, so this is not "
                    "taken as a half acquisition; "
                    "if the sample leaves the detector, set geometry.half_acquisition = yes",
                    gap);
    if (*choice == CHOICE_AUTO) *choice = full_turn && offset ? CHOICE_YES : CHOICE_NO;
    if (*choice == CHOICE_YES && !beyond_half_turn)
        return FAIL(error, STATUS_USAGE,
                    "geometry.half_acquisition = yes needs a full turn, and the views used cover %.0f degrees; check "
                    "the angles and input.views",
                    360 - gap);
    return true;
}

/* The overlap is what every view has, whatever its shift. */
static bool plan_overlap(Plan *plan, Error *error) {
    const Selection *selection = &plan->selection;
    const double last = selection->width - 1, blend = plan->settings.geometry.blend_px / selection->binning;
    const bool far_end_right = view_center(plan, 0) <= last / 2;
    double half_width = last;
    for (int view = 0; view < selection->views; view++) {
        const double center = view_center(plan, selection->shifts[view]);
        half_width = fmin(half_width, far_end_right ? center : last - center);
    }
    if (half_width < 0.5)
        return FAIL(error, STATUS_USAGE,
                    "with geometry.center = %g the two half turns do not overlap; check the centre, input.columns and "
                    "geometry.shifts",
                    plan->settings.geometry.center);
    if (blend > 2 * half_width + 1)
        log_warning("geometry.blend_px is wider than the overlap of %.0f pixels, which is used instead",
                    2 * half_width * selection->binning);
    const double ramp = isnan(blend) ? 2 * half_width : fmin(fmax(blend, 1), 2 * half_width);
    plan->geometry.overlap = (Overlap){far_end_right ? 1.F : -1.F, (float)half_width, (float)ramp};
    return true;
}

static bool plan_region(Plan *plan, Error *error) {
    ReconstructionSettings *settings = &plan->settings.reconstruction;
    Geometry *geometry = &plan->geometry;
    const double center = view_center(plan, 0), width = plan->selection.width;
    if (settings->size == 0)
        settings->size =
            (int)(geometry->overlap.direction != 0 ? ceil(2 * fmax(center + 0.5, width - 0.5 - center)) : width);
    geometry->size = settings->size;
    Span x, y;
    if (!resolve_range(settings->region_x, geometry->size, "reconstruction.region_x", "columns of the slice", &x,
                       error) ||
        !resolve_range(settings->region_y, geometry->size, "reconstruction.region_y", "rows of the slice", &y, error))
        return false;
    geometry->width = span_length(x);
    geometry->height = span_length(y);
    geometry->mask = (Circle){geometry->size - 1 - 2 * x.first, geometry->size - 1 - 2 * y.first, INT64_MAX};
    geometry->computed = geometry->mask;
    if (settings->mask == MASK_NONE) return true;
    const int64_t diameter =
        geometry->size + 2 * (int64_t)ceil(hypot(plan->gaussian[0].radius, plan->gaussian[1].radius));
    geometry->mask.squared_diameter = (int64_t)geometry->size * geometry->size;
    geometry->computed.squared_diameter = diameter * diameter;
    if (touches_circle(&geometry->mask, (Window){{0, geometry->width}, {0, geometry->height}})) return true;
    return FAIL(error, STATUS_USAGE,
                "reconstruction.region_x and region_y lie wholly outside the circular mask; move them or set "
                "reconstruction.mask = none");
}

/* Rays along an axis must be exactly so, or nearest-neighbour ties would fall either way. */
static double snapped(double value) {
    return fabs(value) < 1e-12 ? 0 : value;
}

/* u = centre + x cos + y sin, where y runs up and the slice's rows run down. */
static void plan_rays(Plan *plan) {
    const Selection *selection = &plan->selection;
    Geometry *geometry = &plan->geometry;
    const double radius = sqrt((double)geometry->computed.squared_diameter) / 2;
    double lowest = INFINITY, highest = -INFINITY;
    for (int view = 0; view < selection->views; view++) {
        const double center = view_center(plan, selection->shifts[view]);
        const double dx = snapped(cos(selection->angles[view])), dy = snapped(-sin(selection->angles[view]));
        const double origin = center - (geometry->mask.twice_x * dx + geometry->mask.twice_y * dy) / 2;
        const double across = (geometry->width - 1) * dx, down = (geometry->height - 1) * dy;
        lowest = fmin(lowest, fmax(center - radius, origin + fmin(across, 0) + fmin(down, 0)));
        highest = fmax(highest, fmin(center + radius, origin + fmax(across, 0) + fmax(down, 0)));
        geometry->rays[view] = (Ray){origin, dx, dy};
        geometry->weights[view] = (ViewWeight){.view = view, .center = (float)center};
    }
    geometry->first_bin = (int)floor(lowest);
    geometry->bins = (int)floor(highest) + 2 - geometry->first_bin;
    for (int view = 0; view < selection->views; view++) geometry->rays[view].origin += BIN_MARGIN - geometry->first_bin;
}

static double unit_scale(const Plan *plan) {
    const Settings *settings = &plan->settings;
    const double per_pixel = settings->reconstruction.filter == FILTER_NONE ? 1 : 1.0 / plan->selection.binning;
    return settings->output.units == UNITS_PER_CM ? per_pixel * 1e4 / settings->geometry.pixel_size_um : per_pixel;
}

/* A half acquisition's two sides are different rays, so its directions repeat only after a full turn. */
static bool plan_weights(Plan *plan, Error *error) {
    const Selection *selection = &plan->selection;
    const double period = plan->geometry.overlap.direction != 0 ? 2 * M_PI : M_PI;
    double *weights = allocate(selection->views, sizeof *weights, error), missing = 0, largest = 0;
    const bool ok = weights && view_weights(selection->angles, selection->views, period, weights, &missing, error);
    for (int view = 0; ok && view < selection->views; view++) largest = fmax(largest, weights[view]);
    for (int view = 0; ok && view < selection->views; view++)
        plan->geometry.weights[view].weight = (float)(weights[view] / largest);
    free(weights);
    plan->geometry.scale = (float)(largest * unit_scale(plan));
    if (missing > 0)
        log_warning(
            "the views leave a missing wedge of %.1f degrees, so the slices will show streaks and too low values",
            missing * 180 / M_PI);
    const double turns = turns_scanned(selection->angles, selection->views);
    if (turns > 1.02)
        log_warning("the views span %.2f turns, which are averaged; set input.views to use one of them", turns);
    return ok;
}

static bool check_rotation(const Plan *plan, Error *error) {
    const Selection *selection = &plan->selection;
    for (int view = 1; view < selection->views; view++)
        if (fabs(sin(selection->angles[view] - selection->angles[0])) > 1e-6) return true;
    if (selection->views <= 2) return true;
    return FAIL(
        error, STATUS_INPUT,
        "%s: all %d views look in one direction; give the true angles with input.angles or input.angle_step_deg",
        plan->settings.input.path, selection->views);
}

bool plan_geometry(Plan *plan, Error *error) {
    Geometry *geometry = &plan->geometry;
    if (!check_rotation(plan, error) || !check_center(plan, error) || !decide_half_acquisition(plan, error))
        return false;
    if (plan->settings.geometry.half_acquisition == CHOICE_YES && !plan_overlap(plan, error)) return false;
    geometry->rays = allocate(plan->selection.views, sizeof(Ray), error);
    geometry->weights = allocate(plan->selection.views, sizeof(ViewWeight), error);
    if (!geometry->rays || !geometry->weights || !plan_region(plan, error)) return false;
    plan_rays(plan);
    return plan_weights(plan, error);
}
