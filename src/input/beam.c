#include "input/beam.h"

#include "base/log.h"
#include "params/scope.h"

static bool lacks(const Settings *settings, const char *needed, Error *error) {
    return FAIL(error, STATUS_USAGE, "geometry.beam = cone needs %s, which %s does not state; set it", needed,
                settings->input.path);
}

/* A pixel of the detector is as large as its shadow at the axis times the magnification. */
static bool find_pixel_at_axis(const Settings *settings, const Scan *scan, ChosenBeam *beam, Error *error) {
    const GeometrySettings *given = &settings->geometry;
    const double source = beam->source_distance_mm,
                 detector = given_or(given->detector_distance_mm, source + scan->propagation_distance_mm),
                 pitch = given_or(given->detector_pixel_um, scan->pixel_is_at_detector ? scan->pixel_size_um : NAN);
    if (detector < source)
        return FAIL(error, STATUS_USAGE,
                    "geometry.detector_distance_mm = %g puts the detector nearer than the axis, which is %g mm from "
                    "the source; both distances count from the source",
                    detector, source);
    if (isnan(given->propagation_distance_mm) && !isnan(given->detector_distance_mm))
        beam->propagation_distance_mm = detector - source;
    if (!isnan(given->pixel_size_um)) return true;
    if (!isnan(pitch * detector))
        beam->pixel_size_um = pitch * source / detector;
    else if (!isnan(given->detector_pixel_um))
        return lacks(settings, "geometry.detector_distance_mm for geometry.detector_pixel_um", error);
    else if (!isnan(pitch))
        log_warning("%s states the detector's pixel but not its distance, so the cone is taken not to magnify; set "
                    "geometry.detector_distance_mm",
                    settings->input.path);
    return !isnan(beam->pixel_size_um) ||
           lacks(settings, "geometry.detector_pixel_um with geometry.detector_distance_mm, or geometry.pixel_size_um",
                 error);
}

static bool place_source(const Settings *settings, const Scan *scan, ChosenBeam *beam, Error *error) {
    const Statement *stated = &scan->stated.source_distance_um;
    beam->source_distance_mm =
        given_or(settings->geometry.source_distance_mm, stated->place ? stated->value / 1e3 : NAN);
    if (isnan(beam->source_distance_mm)) return lacks(settings, "geometry.source_distance_mm", error);
    if (!find_pixel_at_axis(settings, scan, beam, error)) return false;
    beam->shape.source_distance = beam->source_distance_mm * 1e3 / beam->pixel_size_um;
    /* The exact limit needs the grid, and so the centre, whose search would fail first and hide a wrong unit. */
    if (beam->shape.source_distance >= scan->columns / 10.0) return true;
    return FAIL(error, STATUS_USAGE,
                "geometry.source_distance_mm = %g puts the source inside the field, which is %.4g mm wide at the axis; "
                "check the units of the distances (mm) and of the pixel size (um)",
                beam->source_distance_mm, scan->columns * beam->pixel_size_um / 1e3);
}

static bool check_keys(const Settings *settings, const Scan *scan, Error *error) {
    const bool cone = settings->geometry.beam == BEAM_CONE;
    const char *key = cone ? "geometry.beam = cone" : "geometry.laminography_deg",
               *other = params_needs_parallel_beam(settings);
    if (cone && settings->geometry.laminography_deg != 0) other = "geometry.laminography_deg";
    if (other) return FAIL(error, STATUS_USAGE, "%s does not work with %s; leave one of them out", other, key);
    if (scan->origin.row_step > 1)
        return FAIL(error, STATUS_USAGE, "%s needs neighbouring rows, and the sinograms of %s lie %d rows apart", key,
                    settings->input.path, scan->origin.row_step);
    return true;
}

bool beam_choose(const Settings *settings, const Scan *scan, ChosenBeam *beam, Error *error) {
    const GeometrySettings *given = &settings->geometry;
    *beam = (ChosenBeam){.shape = {.source_distance = INFINITY,
                                   .center_row = given_or(given->center_row, (scan->rows - 1) / 2.0),
                                   .lean = given->laminography_deg * M_PI / 180},
                         .pixel_size_um = given_or(given->pixel_size_um, scan->pixel_size_um),
                         .source_distance_mm = NAN,
                         .propagation_distance_mm =
                             given_or(given->propagation_distance_mm, scan->propagation_distance_mm)};
    if (given->beam == BEAM_PARALLEL && given->laminography_deg == 0) return true;
    return check_keys(settings, scan, error) && (given->beam != BEAM_CONE || place_source(settings, scan, beam, error));
}
