#include "scan/stated_geometry.h"

#include <stdio.h>

#include "base/findings.h"
#include "params/scope.h"
#include "scan/builder.h"

static const double TOLERATED_PIXELS = 0.5;
static const double ASSUMED_PIXEL_UM = 1;

static const Finding IGNORED = {.code = FINDING_GEOMETRY_IGNORED};

static Finding ignored_value(double value) {
    return (Finding){.code = FINDING_GEOMETRY_IGNORED, .has_value = true, .value = value};
}

void scan_choose_flip(Scan *scan, Flip given) {
    static const Flip stated[2][2] = {{FLIP_NONE, FLIP_HORIZONTAL}, {FLIP_VERTICAL, FLIP_BOTH}};
    const bool rows = scan->stated.rows_flipped.place, columns = scan->stated.columns_flipped.place;
    scan->flip = given == FLIP_AUTO ? stated[rows][columns] : given;
}

static bool is_whole(Range range) {
    return range.start == 0 && range.stop == RANGE_OPEN && range.step == 1;
}

/* These keys were chosen for the frames as they are stored, and would mean something else after a flip. */
static bool settings_rest_on_stored_frames(const Settings *settings) {
    const GeometrySettings *geometry = &settings->geometry;
    return settings->input.flip != FLIP_NONE || !is_whole(settings->input.rows) || !is_whole(settings->input.columns) ||
           !isnan(geometry->center) || geometry->shifts[0] || geometry->vertical_shifts[0] ||
           (geometry->tilt_deg != 0 && !isnan(geometry->tilt_deg)) || geometry->angle_offset_deg != 0 ||
           settings->correction.air_columns.count > 0;
}

/* Reversed columns show what the opposite view would, so they turn the slices by 180 degrees. An offset of the angles
 * can turn them back as well. */
static void report_flips(const Scan *scan, const Settings *settings) {
    const StatedGeometry *stated = &scan->stated;
    const Finding flipped = settings_rest_on_stored_frames(settings)
                                ? IGNORED
                                : (Finding){.code = FINDING_GEOMETRY_IGNORED, .remedy = "input.flip = auto"};
    const bool turned_back = fabs(remainder(settings->geometry.angle_offset_deg, 360)) >= 90;
    if (stated->columns_flipped.place && !scan_flips(scan, FLIP_HORIZONTAL) && !turned_back)
        finding_report(flipped,
                       "%s states that the frames are flipped left to right, and they are used as stored, so the "
                       "slices are turned by 180 degrees; input.flip = auto undoes that, and columns and the centre "
                       "then count from the other side",
                       stated->columns_flipped.place);
    if (stated->rows_flipped.place && !scan_flips(scan, FLIP_VERTICAL))
        finding_report(flipped,
                       "%s states that the frames are flipped top to bottom, and they are used as stored, so the "
                       "slices come in reverse order: the volume is a mirror image of the sample; input.flip = auto "
                       "undoes that, and rows then count from the other end",
                       stated->rows_flipped.place);
}

/* A tilt in the settings answers for it, and the examination says whether that one is right. */
static void report_turn(const Scan *scan, const Settings *settings) {
    const Statement *turn = &scan->stated.detector_turn_deg;
    const double pixels = fabs(sin(turn->value * M_PI / 180)) * max_int(scan->rows, scan->columns) / 2;
    if (turn->place && pixels > TOLERATED_PIXELS && settings->geometry.tilt_deg == 0)
        finding_report(ignored_value(pixels),
                       "%s states that the detector is turned by %.4g degrees about the beam, which is not applied; "
                       "that misplaces its edges by %.1f pixels, and blurs the volume; geometry.tilt_deg corrects that",
                       turn->place, turn->value, pixels);
}

/* `widths` is the source's distance over the detector's width. It must lie well outside the field. */
static bool cone_would_run(const Settings *settings, double widths) {
    return widths > 1 && settings->geometry.laminography_deg == 0 && !params_needs_parallel_beam(settings);
}

/* At depth d before the axis and distance D from the source, a point at height or offset h is seen h d / D further
 * out. In a cylinder of radius r, d is up to r at the top, and h d is up to r^2 / 2 within a slice. */
static void report_cone(const Scan *scan, const Settings *settings, double pixel_um, const char *remark) {
    const Statement *source = &scan->stated.source_distance_um;
    if (!source->place || settings->geometry.beam == BEAM_CONE) return;
    const double pixels = scan->columns / 2.0 * fmax(scan->rows / 2.0, scan->columns / 4.0) * pixel_um / source->value;
    Finding finding = ignored_value(pixels);
    if (!*remark && cone_would_run(settings, source->value / pixel_um / scan->columns))
        snprintf(finding.remedy, sizeof finding.remedy, "geometry.beam = cone");
    if (pixels > TOLERATED_PIXELS)
        finding_report(
            finding,
            "%s puts the source %.6g mm away, but the beam is taken as parallel; that misplaces the edges "
            "of the field by up to %.1f pixels%s, and blurs the volume there; geometry.beam = cone corrects that",
            source->place, source->value / 1e3, pixels, remark);
}

/* During the views in use, which may be those of one time step. */
static Statement find_travel(const Scan *scan, const InputSettings *input, int axis) {
    const double *positions = scan->stated.positions_um[axis];
    double least = NAN, most = NAN;
    for (int view = 0; positions && view < scan->frames[FRAMES_VIEWS].count; view++) {
        if (!view_is_used(input, view)) continue;
        least = fmin(least, positions[view]);
        most = fmax(most, positions[view]);
    }
    return (Statement){isfinite(most - least) ? scan->stated.position_places[axis] : NULL, most - least};
}

/* Sites differ on whether x or y lies across the beam, and on whether y or z is vertical. So each file of shifts may
 * answer for either of its two, but not for both. */
static void report_travel(const Scan *scan, const Settings *settings, double pixel_um, const char *remark) {
    const GeometrySettings *geometry = &settings->geometry;
    static const char *const remedies[3] = {"geometry.shifts", "geometry.shifts or geometry.vertical_shifts",
                                            "geometry.vertical_shifts"};
    bool horizontal = geometry->shifts[0], vertical = geometry->vertical_shifts[0];
    for (int axis = 0; axis < 3; axis++) {
        const Statement found = find_travel(scan, &settings->input, axis), *travel = &found;
        const double pixels = travel->value / pixel_um;
        if (!travel->place || pixels <= TOLERATED_PIXELS) continue;
        if (axis < 2 && horizontal)
            horizontal = false;
        else if (axis > 0 && vertical)
            vertical = false;
        else
            finding_report(
                ignored_value(pixels),
                "%s moves by %.4g um during the views, which is %.1f pixels%s, but the sample is taken to stand "
                "still; unless the move is along the beam, it blurs the volume; %s corrects it",
                travel->place, travel->value, pixels, remark, remedies[axis]);
    }
}

void scan_report_ignored_geometry(const Scan *scan, const Settings *settings) {
    const GeometrySettings *geometry = &settings->geometry;
    const double known = given_or(geometry->pixel_size_um, scan->pixel_size_um);
    const double pixel_um = isnan(known) ? ASSUMED_PIXEL_UM : known;
    const char *remark = isnan(known) ? " of an assumed 1 um (geometry.pixel_size_um gives the true size)" : "";
    report_flips(scan, settings);
    report_turn(scan, settings);
    report_cone(scan, settings, pixel_um, remark);
    report_travel(scan, settings, pixel_um, remark);
}
