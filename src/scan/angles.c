#include "scan/steps.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/column.h"
#include "base/io.h"
#include "base/log.h"
#include "scan/formats/format.h"

/* No scan covers as little as 7 degrees, and few cover 30 radians, nearly five turns. */
static const double SURELY_RADIANS = 7, LIKELY_DEGREES = 30;

static bool has_word(const char *text, const char *const *words) {
    while (*text) {
        size_t length = 0;
        while (isalpha((unsigned char)text[length])) length++;
        for (const char *const *word = words; *word; word++)
            if (strlen(*word) == length && strncasecmp(text, *word, length) == 0) return true;
        text += length ? length : 1;
    }
    return false;
}

/* The unit that a word of a `units` attribute or of a column's title names, or auto. */
static AngleUnit angle_unit_of_label(const char *label) {
    const bool degrees =
        strstr(label, "°") || has_word(label, (const char *[]){"deg", "degs", "degree", "degrees", NULL});
    const bool radians = has_word(label, (const char *[]){"rad", "rads", "radian", "radians", NULL});
    return degrees == radians ? ANGLE_UNIT_AUTO : degrees ? ANGLE_UNIT_DEGREES : ANGLE_UNIT_RADIANS;
}

/* Whether the views cover a whole number of half turns, with or without the end view. */
static bool covers_multiple(double span, int count, double half_turn, double tolerance) {
    return fabs(remainder(span, half_turn)) <= tolerance ||
           (count > 1 && fabs(remainder(span * count / (count - 1), half_turn)) <= tolerance);
}

/* `span` is the largest of `count` angles less the smallest. Auto when the span fits both units. */
static AngleUnit angle_unit_of_span(double span, int count) {
    if (span <= SURELY_RADIANS) return ANGLE_UNIT_RADIANS;
    if (span < LIKELY_DEGREES) return covers_multiple(span, count, M_PI, 0.005) ? ANGLE_UNIT_RADIANS : ANGLE_UNIT_AUTO;
    if (covers_multiple(span, count, 180, 2)) return ANGLE_UNIT_DEGREES;
    return covers_multiple(span, count, M_PI, 1e-4) ? ANGLE_UNIT_RADIANS : ANGLE_UNIT_DEGREES;
}

static bool angle_span_contradicts(AngleUnit label, double span, int count) {
    if (label == ANGLE_UNIT_DEGREES) return span <= SURELY_RADIANS;
    return span > 90 && span < 400 && covers_multiple(span, count, 180, 0.1);
}

static int view_count(const ScanBuilder *builder) {
    return builder->scan->frames[FRAMES_VIEWS].count;
}

static const char *unit_name(AngleUnit unit) {
    return unit == ANGLE_UNIT_DEGREES ? "degrees" : "radians";
}

static void convert_and_note(ScanBuilder *builder, AngleUnit unit, const char *source, const char *remark) {
    double *angles = builder->scan->angles;
    int first = 0, last = view_count(builder) - 1;
    while (first < last && isnan(angles[first])) first++;
    while (first < last && isnan(angles[last])) last--;
    builder_note(builder, "angles", "%.6g to %.6g %s%s, from %s", angles[first], angles[last], unit_name(unit), remark,
                 source);
    for (int i = 0; unit == ANGLE_UNIT_DEGREES && i < view_count(builder); i++) angles[i] *= M_PI / 180;
}

static bool use_keys(ScanBuilder *builder, Error *error) {
    const InputSettings *input = builder->input;
    const int views = view_count(builder);
    const double start = isnan(input->angle_start_deg) ? 0 : input->angle_start_deg;
    const double step =
        isnan(input->angle_step_deg) ? (input->angle_last_deg - start) / max_int(views - 1, 1) : input->angle_step_deg;
    if (!isfinite(step * views + start) || step == 0)
        return FAIL(error, STATUS_USAGE,
                    "the angle keys give no rotation; set input.angle_step_deg, or an input.angle_last_deg other than "
                    "input.angle_start_deg");
    for (int i = 0; i < views; i++) builder->scan->angles[i] = start + i * step;
    const int rows = builder->scan->rows;
    if (builder->maybe_sinograms && fabs(step) * views < 150 &&
        covers_multiple(fabs(step) * (rows - 1), rows, 180, fabs(step) / 2) && rows > views)
        log_warning(
            "the %d views of %s cover %.4g degrees, but as many as it has rows would cover %.4g" SINOGRAM_REMEDY, views,
            input->path, fabs(step) * views, fabs(step) * rows);
    convert_and_note(builder, ANGLE_UNIT_DEGREES, "the angle keys", "");
    return true;
}

/* A scan with an image key may list an angle for every frame, or for the views alone. */
static bool pick_views(const ScanBuilder *builder, const AngleList *list, Error *error) {
    const FrameSubset *views = views_of(builder->scan);
    const int count = list->count;
    if (count != views->count && count != builder->stored_frames) {
        char frames[64] = "";
        if (builder->stored_frames != views->count)
            snprintf(frames, sizeof frames, " among %d frames", builder->stored_frames);
        const bool swapped = count == builder->scan->rows && !builder->kinds;
        return FAIL(error, STATUS_INPUT,
                    "%s gives %d angles, but %s holds %d views%s; %sgive one angle per view with input.angles, or set "
                    "input.angle_step_deg",
                    list->source, count, views->stack->name, views->count, frames,
                    !swapped           ? ""
                    : views->sinograms ? "if these are projections, set input.order = projections; else "
                                       : "if these are sinograms, set input.order = sinograms; else ");
    }
    for (int i = 0; i < views->count; i++) {
        builder->scan->angles[i] = list->values[count == views->count ? i : views->indices[i]];
        if (fabs(builder->scan->angles[i]) < 1e12) continue;
        if (view_is_used(builder->input, i))
            return FAIL(error, STATUS_INPUT,
                        "%s gives view %d the angle %g; leave it out with input.exclude, or give sound angles with "
                        "input.angles or input.angle_step_deg",
                        list->source, i, builder->scan->angles[i]);
        builder->scan->angles[i] = NAN;
    }
    return true;
}

/* Of those that are not NAN. */
static double span_of(const double *angles, int count) {
    double least = angles[0], most = angles[0];
    for (int i = 1; i < count; i++) {
        least = fmin(least, angles[i]);
        most = fmax(most, angles[i]);
    }
    return most - least;
}

static bool use_list(ScanBuilder *builder, const AngleList *list, Error *error) {
    if (!pick_views(builder, list, error)) return false;
    const int views = view_count(builder);
    const double span = span_of(builder->scan->angles, views);
    if (span == 0 && views > 1)
        return FAIL(error, STATUS_INPUT,
                    "%s gives every view the angle %g; give the real ones with input.angles or input.angle_step_deg",
                    list->source, builder->scan->angles[0]);
    const AngleUnit given = builder->input->angle_unit, label = angle_unit_of_label(list->unit);
    const AngleUnit stated = given != ANGLE_UNIT_AUTO ? given : label;
    const AngleUnit unit = stated != ANGLE_UNIT_AUTO ? stated : angle_unit_of_span(span, views);
    const bool contradicted = stated != ANGLE_UNIT_AUTO && views > 1 && angle_span_contradicts(stated, span, views);
    const char *other = unit_name(unit == ANGLE_UNIT_DEGREES ? ANGLE_UNIT_RADIANS : ANGLE_UNIT_DEGREES);
    Error reason = {STATUS_OK, ""};
    if (unit == ANGLE_UNIT_AUTO)
        error_set(&reason, STATUS_INPUT,
                  "%s has no unit, and its span of %.4g could be degrees or radians; set input.angle_unit",
                  list->source, span);
    else if (contradicted && given == ANGLE_UNIT_AUTO)
        error_set(&reason, STATUS_INPUT,
                  "%s is labelled as %s but spans %.4g, as %s would; set input.angle_unit to the true unit",
                  list->source, unit_name(unit), span, other);
    else if (contradicted)
        log_warning("input.angle_unit says %s, but %s spans %.4g, as %s would", unit_name(unit), list->source, span,
                    other);
    if (reason.status != STATUS_OK)
        builder_need(builder, "angle_unit", &reason);
    else
        convert_and_note(builder, unit, list->origin[0] ? list->origin : list->source,
                         stated == ANGLE_UNIT_AUTO ? " (no unit is stated: judged by their span)" : "");
    return true;
}

/* A file that no format reads angles from is a text file. */
static bool read_named(ScanBuilder *builder, AngleList *list, Error *error) {
    const Location *location = &builder->input->angles;
    const ScanFormat *format = scan_format_of(builder, location, error);
    if (format && format->read_named_angles) return format->read_named_angles(builder, location, list, error);
    Column column;
    if (!column_read(location->path, &column, error)) return false;
    list->values = column.values;
    list->count = column.count;
    memcpy(list->unit, column.title, sizeof list->unit);
    return path_format(list->source, error, "%s", location->path);
}

bool scan_find_angles(ScanBuilder *builder, Error *error) {
    const InputSettings *input = builder->input;
    builder->scan->angles = builder_allocate(builder, view_count(builder), sizeof *builder->scan->angles, error);
    if (!builder->scan->angles) return false;
    if (input->values == VALUES_VOLUME) return true;
    if (!isnan(input->angle_start_deg) || !isnan(input->angle_step_deg) || !isnan(input->angle_last_deg))
        return use_keys(builder, error);
    AngleList list = {0};
    bool ok = true;
    if (input->angles.path[0]) {
        ok = read_named(builder, &list, error);
        if (!ok) error_prefix(error, "input.angles");
    } else if (builder->format->read_own_angles) {
        ok = builder->format->read_own_angles(builder, &list, error);
    }
    if (ok && list.values) {
        ok = use_list(builder, &list, error);
    } else if (ok) {
        Error reason;
        error_set(
            &reason, STATUS_USAGE,
            "%s states no angles for its %d views; set input.angles, input.angle_step_deg or input.angle_last_deg",
            input->path, view_count(builder));
        if (builder->maybe_sinograms && builder->scan->rows > view_count(builder))
            error_append(&reason, SINOGRAM_REMEDY);
        builder_need(builder, "angles", &reason);
    }
    free(list.values);
    return ok;
}
