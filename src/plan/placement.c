#include "plan/placement.h"

#include <math.h>

#include "base/findings.h"
#include "base/log.h"
#include "geometry/angles.h"
#include "geometry/divergent.h"
#include "input/near_edge.h"
#include "methods/methods.h"
#include "plan/coverage.h"

static bool check_rotation(const Input *input, Error *error) {
    const Selection *selection = &input->selection;
    for (int view = 1; view < selection->views; view++)
        if (fabs(sin(selection->angles[view] - selection->angles[0])) > 1e-6) return true;
    if (selection->views <= 2) return true;
    return FAIL(
        error, STATUS_INPUT,
        "%s: all %d views look in one direction; give the true angles with input.angles or input.angle_step_deg",
        input->settings->input.path, selection->views);
}

static bool check_center(const Selection *selection, double center, Error *error) {
    const double axis = sinogram_column(selection, center);
    if (axis >= -0.5 && axis <= selection->width - 0.5) return true;
    return FAIL(error, STATUS_USAGE,
                "geometry.center = %g lies outside columns %d to %d, which are in use; it counts in unbinned pixels of "
                "the uncropped detector",
                center, selection->first_column, selection->first_column + selection->width * selection->binning - 1);
}

/* A turn that lacks up to a quarter is still a turn. Taken for a half turn instead, its truncated views would give
 * wrong values everywhere. */
static bool decide_half_acquisition(const Input *input, const Geometry *geometry, double axis, bool *half,
                                    Error *error) {
    const Choice choice = input->settings->geometry.half_acquisition;
    double gap;
    if (!widest_gap_in_turn(geometry->angles, geometry->views, &gap, error)) return false;
    const bool offset = fabs(axis - (geometry->columns - 1) / 2.0) > 0.1 * geometry->columns;
    const bool full_turn = gap < 91, beyond_half_turn = gap < 170;
    bool crosses = false;
    if (choice == CHOICE_AUTO && offset && beyond_half_turn && !full_turn &&
        !sample_crosses_edge(input, axis < geometry->columns / 2.0, &crosses, error))
        return false;
    if (crosses)
        finding_report((Finding){.code = FINDING_MISSING_WEDGE, .has_value = true, .value = gap},
                       "the sample reaches past the detector and the axis is far from the middle, but the views lack "
                       "%.0f degrees of a full turn, so this is not taken as a half acquisition and values will be "
                       "wrong; to use what was measured, set geometry.half_acquisition = yes",
                       gap);
    *half = choice == CHOICE_AUTO ? full_turn && offset : choice == CHOICE_YES;
    if (*half && !beyond_half_turn)
        return FAIL(error, STATUS_USAGE,
                    "geometry.half_acquisition = yes needs a full turn, and the views used cover %.0f degrees; check "
                    "the angles and input.views",
                    360 - gap);
    return true;
}

/* The overlap is what every view has, whatever its shift. A tilt brings the axis nearer to the edge in some rows, and
 * may take up to three quarters of it. */
static bool find_overlap(const Input *input, double center, double tilt_deg, Geometry *geometry, Error *error) {
    const Selection *selection = &input->selection;
    const double last = selection->width - 1, blend = input->settings->geometry.blend_px / selection->binning;
    const bool far_end_right = sinogram_column(selection, center) <= last / 2;
    double half_width = last;
    for (int view = 0; view < geometry->views; view++)
        half_width = fmin(half_width, far_end_right ? geometry->centers[view] : last - geometry->centers[view]);
    if (half_width < 0.5)
        return FAIL(error, STATUS_USAGE,
                    "with geometry.center = %g the two half turns do not overlap; check the centre, input.columns and "
                    "geometry.shifts",
                    center);
    if (fabs(tilt_deg) > 0) {
        const double drift = fabs(sin(tilt_deg * M_PI / 180)) * (geometry->rows - 1) / 2;
        half_width = fmax(half_width - drift, fmax(half_width / 4, 0.5));
    }
    if (blend > 2 * half_width + 1)
        log_warning("geometry.blend_px is wider than the overlap of %.0f pixels, which is used instead",
                    2 * half_width * selection->binning);
    const double ramp = isnan(blend) ? 2 * half_width : fmin(fmax(blend, 1), 2 * half_width);
    geometry->overlap =
        (Overlap){.direction = far_end_right ? 1.F : -1.F, .half_width = (float)half_width, .ramp_width = (float)ramp};
    return true;
}

static bool cut_region(const ReconstructionSettings *settings, int rim, Grid *grid, Error *error) {
    Span x, y;
    if (!resolve_range(settings->region_x, grid->size, "reconstruction.region_x", "columns of the slice", &x, error) ||
        !resolve_range(settings->region_y, grid->size, "reconstruction.region_y", "rows of the slice", &y, error))
        return false;
    grid->width = span_length(x);
    grid->height = span_length(y);
    grid->mask = (Circle){.twice_x = grid->size - 1 - 2 * x.first,
                          .twice_y = grid->size - 1 - 2 * y.first,
                          .squared_diameter = INT64_MAX};
    grid->computed = grid->mask;
    if (settings->mask == MASK_NONE) return true;
    const int64_t diameter = grid->size + 2 * (int64_t)rim;
    grid->mask.squared_diameter = (int64_t)grid->size * grid->size;
    grid->computed.squared_diameter = diameter * diameter;
    if (touches_circle(&grid->mask, grid_area(grid))) return true;
    return FAIL(error, STATUS_USAGE,
                "reconstruction.region_x and region_y lie wholly outside the circular mask; move them or set "
                "reconstruction.mask = none");
}

/* In binned rows. Undoing a tilt turns the views about the middle row, which moves the central ray along the axis. */
static double central_row(const Input *input, double tilt_deg) {
    const double middle = (input->scan->rows - 1) / 2.0,
                 row = middle + (input->beam.center_row - middle) / cos(given_or(tilt_deg, 0) * M_PI / 180);
    return (row + 0.5) / input->selection.binning - 0.5;
}

void place_beam(const Input *input, double tilt_deg, Geometry *geometry) {
    const int size = input->settings->reconstruction.size;
    const double source = input->beam.source_distance / input->selection.binning;
    geometry->beam = &DIVERGENT_BEAM;
    geometry->divergence =
        (Divergence){.inverse_source = 1 / source,
                     .lean = input->beam.lean,
                     .center_row = central_row(input, tilt_deg),
                     .radius = fmin((size ? size : 2 * geometry->columns) / M_SQRT2, source / LEAST_SOURCE_RADII)};
}

static bool fit_beam_to_grid(const Input *input, Geometry *geometry, Error *error) {
    Divergence *beam = &geometry->divergence;
    if (geometry->beam != &DIVERGENT_BEAM) return true;
    beam->radius = grid_radius(&geometry->grid);
    if (LEAST_SOURCE_RADII * beam->radius * beam->inverse_source <= 1) return true;
    return FAIL(error, STATUS_USAGE,
                "geometry.source_distance_mm = %g puts the source inside the field or at its rim: the slices reach "
                "%.4g mm from the axis; check the distances and the pixel size, or lower reconstruction.size",
                input->source_distance_mm, beam->radius * input->selection.binning * input->pixel_size_um / 1e3);
}

bool place_grid(const Input *input, const AutoValues *values, int rim, Geometry *geometry, Heap *heap, Error *error) {
    const double center = values->center;
    const Settings *settings = input->settings;
    const Selection *selection = &input->selection;
    const double axis = sinogram_column(selection, center);
    double *centers = heap_allocate(heap, geometry->views, sizeof *centers, error);
    if (!centers) return false;
    for (int view = 0; view < geometry->views; view++)
        centers[view] = sinogram_column(selection, center + selection->shifts[view]);
    geometry->centers = centers;
    bool half;
    if (!check_rotation(input, error) || !check_center(selection, center, error) ||
        !decide_half_acquisition(input, geometry, axis, &half, error) ||
        (half && !find_overlap(input, center, values->tilt_deg, geometry, error)))
        return false;
    /* A half acquisition sees as far on both sides of the axis as the detector reaches on its longer one. */
    const int field = half ? (int)ceil(2 * fmax(axis + 0.5, geometry->columns - 0.5 - axis)) : geometry->columns;
    geometry->grid.seen_size = field;
    geometry->grid.size = settings->reconstruction.size ? settings->reconstruction.size : field;
    return cut_region(&settings->reconstruction, rim, &geometry->grid, error) &&
           fit_beam_to_grid(input, geometry, error) && cover_directions(input, geometry, heap, error);
}

/* A shift is a difference of columns, so that adding it to the centre again gives the same bits as place_grid(). */
const SinogramFacts *describe_sinograms(const Input *input, const AutoValues *values, Heap *heap, Error *error) {
    const Selection *selection = &input->selection;
    const double center = values->center;
    const bool divergent = beam_crosses_rows(&input->beam);
    SinogramFacts *facts = heap_allocate(heap, 1, sizeof *facts, error);
    double *shifts = heap_allocate(heap, selection->views, sizeof *shifts, error);
    if (!facts || !shifts) return NULL;
    *facts =
        (SinogramFacts){.views = selection->views,
                        .angles = selection->angles,
                        .center = sinogram_column(selection, center),
                        .pixel_size_um = input->pixel_size_um * selection->binning,
                        .energy_kev = input->energy_kev,
                        .propagation_distance_mm = input->propagation_distance_mm,
                        .source_distance_mm = input->source_distance_mm,
                        .center_row = divergent ? central_row(input, values->tilt_deg) - selection->slice_rows[0] : NAN,
                        .laminography_deg = divergent ? input->settings->geometry.laminography_deg : NAN,
                        .opaque_level = opaque_level(input)};
    const double from = isnan(center) ? 0 : center;
    for (int view = 0; view < selection->views; view++) {
        shifts[view] = sinogram_column(selection, from + selection->shifts[view]) - sinogram_column(selection, from);
        if (shifts[view] != 0) facts->shifts = shifts;
    }
    return facts;
}
