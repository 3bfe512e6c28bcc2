#include "migration/nabu_geometry.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/column.h"
#include "base/number.h"
#include "migration/locations.h"
#include "migration/region.h"
#include "scan/sources.h"

static const char AXIS[] = "reconstruction.rotation_axis_position";

/* nabu reconstructs the frames as they are stored, and then flips the volume. So its centre, rows and region count in
 * the stored frames, whereas recon's count in the flipped ones. */
typedef struct {
    bool left_right, up_down;
} Flips;

/* For a key whose meaning depends on the scan. NULL after a failure. */
static const Scan *scan_for(Translation *translation, const char *name) {
    if (translation->scan || has_failed(translation)) return translation->scan;
    refuse(translation, name, "it cannot be translated without the scan: %s", translation->obstacle.message);
    translation->error.status = translation->obstacle.status;
    return NULL;
}

static bool take_flip(Translation *translation, const char *name, bool stated) {
    return value_matches(take_text(translation, name, "auto"), "auto") ? stated : take_switch(translation, name, false);
}

/* A slice that is mirrored left to right is that of the angles 180 degrees less each. */
static Flips carry_orientation(Translation *translation) {
    static const char OFFSET[] = "reconstruction.angle_offset";
    const Scan *scan = translation->scan;
    const Flips flips = {take_flip(translation, "dataset.flip_lr", scan && scan->stated.columns_flipped.place),
                         take_flip(translation, "dataset.flip_ud", scan && scan->stated.rows_flipped.place)};
    const double offset = take_number(translation, OFFSET, 0), turn = flips.left_right ? 180 - offset : offset;
    if (turn != 0) carry_number(translation, OFFSET, "geometry.angle_offset_deg", turn);
    if (flips.left_right) carry(translation, "dataset.flip_lr", "geometry.reverse_angles", "yes");
    if (flips.up_down) carry(translation, "dataset.flip_ud", "input.flip", "vertical");
    return flips;
}

/* nabu turns the views anticlockwise by its angle, which straightens an axis that leans to the right at the top. */
static void carry_tilt(Translation *translation, Flips flips) {
    static const char TILT[] = "preproc.tilt_correction";
    if (value_matches(take_text(translation, TILT, ""), "1d?(-)correlation|fft-polar|polar?(-)fft")) {
        carry(translation, TILT, "geometry.tilt_deg", "auto");
        remark(translation, TILT, NOT_EXACT "recon measures the tilt in its own way");
        return;
    }
    const double tilt = take_number(translation, TILT, 0);
    if (tilt != 0) carry_number(translation, TILT, "geometry.tilt_deg", flips.up_down ? tilt : -tilt);
}

static void carry_movements(Translation *translation, int binning, Flips flips) {
    static const char MOVEMENTS[] = "reconstruction.translation_movements_file";
    if (carry_shifts(translation, MOVEMENTS, binning) && flips.up_down)
        refuse(translation, MOVEMENTS,
               "in flipped frames its vertical shifts change their sign; remove the key, and give geometry.shifts and "
               "geometry.vertical_shifts such a copy");
    carry_shifts(translation, "reconstruction.axis_correction_file", binning);
}

/* NAN if it is searched for. */
static double carry_center(Translation *translation) {
    const char *text = take_text(translation, AXIS, "");
    if (value_matches(text, "[a-z]*")) {
        remark(translation, AXIS, NOT_EXACT "recon searches for the centre in its own way");
        return NAN;
    }
    const Scan *scan = *text ? NULL : scan_for(translation, AXIS);
    const double center = take_number(translation, AXIS, scan ? (scan->columns - 1) / 2.0 : NAN);
    carry_number(translation, AXIS, "geometry.center", center);
    return center;
}

/* Negative indices count back from `count`, which is 0 if it is not known. */
static int take_index(Translation *translation, const char *name, int otherwise, int count) {
    const char *text = take_text(translation, name, "");
    const int index = value_matches(text, "first")    ? 0
                      : value_matches(text, "last")   ? -1
                      : value_matches(text, "middle") ? count / 2 - !count
                                                      : take_integer(translation, name, otherwise, -MAX_ROWS, MAX_ROWS);
    if (index < 0 && !count && scan_for(translation, name))
        refuse(translation, name, "in a half acquisition it depends on the centre; give either as a number from 0");
    if (index + count < 0) refuse(translation, name, "it lies before the first of %d", count);
    return index < 0 ? max_int(index + count, 0) : index;
}

static bool is_whole(Translation *translation, char axis) {
    return value_matches(take_text(translation, translation_printf(translation, "reconstruction.start_%c", axis), "0"),
                         "0|first") &&
           value_matches(take_text(translation, translation_printf(translation, "reconstruction.end_%c", axis), "-1"),
                         "-1|last");
}

/* The keys count unbinned pixels from 0, and include both ends. The result counts bins. */
static Span take_bins(Translation *translation, char axis, int count, int binning) {
    const char *start = translation_printf(translation, "reconstruction.start_%c", axis);
    const char *end = translation_printf(translation, "reconstruction.end_%c", axis);
    const int first = take_index(translation, start, 0, count), last = take_index(translation, end, -1, count);
    if (last < first) refuse(translation, end, "it lies before %s", start);
    return (Span){first / binning, max_int((last + 1) / binning, first / binning + 1)};
}

static void carry_rows(Translation *translation, int binning, Flips flips) {
    static const char END[] = "reconstruction.end_z";
    if (is_whole(translation, 'z')) return;
    const Scan *scan = flips.up_down ? scan_for(translation, END) : translation->scan;
    const int count = scan ? scan->rows : 0;
    const Span bins = take_bins(translation, 'z', count, binning), rows = {bins.first * binning, bins.end * binning};
    carry(translation, END, "input.rows", "%d:%d", flips.up_down ? count - rows.end : rows.first,
          flips.up_down ? count - rows.first : rows.end);
}

/* nabu asks the scan's field_of_view, and recon its angles and centre. */
static bool may_be_half_acquisition(const Translation *translation, double center) {
    const Scan *scan = translation->scan;
    const Choice choice = translation->settings.geometry.half_acquisition;
    if (choice != CHOICE_AUTO) return choice == CHOICE_YES;
    return fabs(scan->angles[scan->frames[FRAMES_VIEWS].count - 1] - scan->angles[0]) > 1.5 * M_PI &&
           !(fabs(center - (scan->columns - 1) / 2.0) <= 0.1 * scan->columns);
}

/* The width of nabu's whole slice, for a detector of `columns`; 0 if it is not known. */
static int slice_width(int columns, double center, bool half) {
    if (!half) return columns;
    return center >= 0 && center < columns ? 2 * columns - (int)(2 * fmin(center, columns - 1 - center)) : 0;
}

static void carry_slice(Translation *translation, double center, int binning, Flips flips) {
    static const char CENTERED[] = "reconstruction.centered_axis";
    const Scan *scan = translation->scan;
    const bool centered = take_switch(translation, CENTERED, true),
               half = scan && may_be_half_acquisition(translation, center);
    const int columns = scan ? scan->columns : 0, width = slice_width(columns, center, half);
    const bool whole = is_whole(translation, 'x') && is_whole(translation, 'y');
    if (!centered && isnan(center))
        remark(translation, CENTERED,
               NOT_CARRIED "with a centre yet to be found, the axis goes to the region's middle");
    if (whole && (centered || isnan(center)) && !(half && width)) return;
    const double binned_center = (center + 0.5) / binning - 0.5;
    Region region = {.x = take_bins(translation, 'x', width, binning),
                     .y = take_bins(translation, 'y', width, binning),
                     .center = centered ? NAN : binned_center,
                     .field = slice_width(columns / binning, binned_center, half),
                     .mirrored = flips.left_right};
    if (region.field)
        region.x.end = min_int(region.x.end, region.field), region.y.end = min_int(region.y.end, region.field);
    carry_region(translation, "reconstruction.end_x", region);
}

/* A file lists frames by their place among all stored ones, or views by the nearest angle. */
static void mark_listed(Translation *translation, const char *name, bool by_angle, bool *excluded) {
    const Scan *scan = translation->scan;
    const FrameSubset *views = views_of(scan);
    Column list = {0};
    const char *path = located(translation, take_needed(translation, name));
    if (has_failed(translation) || !column_read(path, &list, &translation->error)) return;
    for (int i = 0; i < list.count; i++) {
        int nearest = 0;
        double least = INFINITY;
        for (int view = 0; view < views->count; view++) {
            const double distance =
                fabs((by_angle ? scan->angles[view] * 180 / M_PI : views->indices[view]) - list.values[i]);
            if (distance < least) least = distance, nearest = view;
        }
        if (by_angle || least == 0) excluded[nearest] = true;
    }
    free(list.values);
}

static void mark_range(Translation *translation, const char *name, bool *excluded) {
    char *rest = NULL, *text = (char *)translation_printf(translation, "%s", take_needed(translation, name));
    double from = NAN, to = NAN;
    if (has_failed(translation)) return;
    const char *first = strtok_r(text, "[](), ", &rest), *second = strtok_r(NULL, "[](), ", &rest);
    if (!second || strtok_r(NULL, "[](), ", &rest) || !number_scan(first, &from) || !number_scan(second, &to))
        refuse(translation, name, "it must be two angles, as in [10, 20]");
    for (int view = 0; view < translation->scan->frames[FRAMES_VIEWS].count; view++) {
        const double degrees = translation->scan->angles[view] * 180 / M_PI;
        excluded[view] = degrees >= from - 1e-9 && degrees <= to + 1e-9;
    }
}

/* Returns whether any views are left out. */
static bool carry_exclusion(Translation *translation) {
    static const char *const NAMES[] = {"dataset.exclude_projections", "dataset.exclude_projections.indices",
                                        "dataset.exclude_projections.angles",
                                        "dataset.exclude_projections.angular_range"};
    const char *name = NULL;
    for (int i = 0; !name && i < COUNT_OF(NAMES); i++)
        if (take_text(translation, NAMES[i], NULL)) name = NAMES[i];
    const Scan *scan = name ? scan_for(translation, name) : NULL;
    if (!scan || has_failed(translation)) return false;
    const int count = scan->frames[FRAMES_VIEWS].count;
    bool *excluded = heap_allocate(&translation->file.heap, count + 1, sizeof *excluded, &translation->error);
    if (!excluded) return false;
    if (name == NAMES[3])
        mark_range(translation, name, excluded);
    else
        mark_listed(translation, name, name == NAMES[2], excluded);
    const char *ranges = "";
    for (int first = 0, end = 0; first < count; first = end + 1) {
        for (end = first; excluded[end];) end++;
        if (end > first) ranges = translation_printf(translation, "%s%s%d:%d", ranges, *ranges ? ", " : "", first, end);
    }
    return *ranges && carry(translation, name, "input.exclude", "%s", ranges);
}

/* "N" or "N:first" */
static void carry_views(Translation *translation) {
    static const char NAME[] = "dataset.projections_subsampling";
    const bool excludes = carry_exclusion(translation);
    const char *text = take_text(translation, NAME, "1"), *colon = strchrnul(text, ':');
    if (value_matches(text, "1|1:0")) return;
    if (excludes)
        refuse(translation, NAME, "nabu thins the views after excluding some, and recon before; keep one of the two");
    carry(translation, NAME, "input.views", "%s::%.*s", *colon ? colon + 1 : "0", (int)(colon - text), text);
}

void carry_nabu_geometry(Translation *translation) {
    const int binning = take_integer(translation, "dataset.binning", 1, 1, 16);
    if (binning > 1) carry(translation, "dataset.binning", "input.binning", "%d", binning);
    if (take_integer(translation, "dataset.binning_z", 1, 1, MAX_ROWS) != binning)
        remark(translation, "dataset.binning_z", NOT_CARRIED "recon bins rows as it does columns, by %d", binning);
    const Flips flips = carry_orientation(translation);
    carry_tilt(translation, flips);
    carry_movements(translation, binning, flips);
    carry_views(translation);
    carry_rows(translation, binning, flips);
    carry_slice(translation, carry_center(translation), binning, flips);
}
