/* Finds the angles. They are never invented, and never cut or stretched to fit the views. */
#include <math.h>
#include <string.h>

#include "base/column.h"
#include "base/io.h"
#include "base/log.h"
#include "scan/angle_unit.h"
#include "scan/survey.h"

typedef struct {
    Numbers numbers;
    char source[MAX_PATH_BYTES]; /* for errors */
    const char *short_source;    /* for the note */
} AngleList;

static int view_count(const Survey *survey) {
    return survey->scan->frames[FRAMES_VIEWS].count;
}

static const char *unit_name(AngleUnit unit) {
    return unit == ANGLE_UNIT_DEGREES ? "degrees" : "radians";
}

static void convert_and_note(Survey *survey, AngleUnit unit, const char *source, const char *remark) {
    double *angles = survey->scan->angles;
    survey_note(survey, "angles", "%.6g to %.6g %s%s, from %s", angles[0], angles[view_count(survey) - 1],
                unit_name(unit), remark, source);
    for (int i = 0; unit == ANGLE_UNIT_DEGREES && i < view_count(survey); i++) angles[i] *= M_PI / 180;
}

static bool use_keys(Survey *survey, Error *error) {
    const InputSettings *input = survey->input;
    const int views = view_count(survey);
    const double start = isnan(input->angle_start_deg) ? 0 : input->angle_start_deg;
    const double step =
        isnan(input->angle_step_deg) ? (input->angle_last_deg - start) / max_int(views - 1, 1) : input->angle_step_deg;
    if (!isfinite(step * views + start) || step == 0)
        return FAIL(error, STATUS_USAGE,
                    "the angle keys give no rotation; set input.angle_step_deg, or an input.angle_last_deg other than "
                    "input.angle_start_deg");
    for (int i = 0; i < views; i++) survey->scan->angles[i] = start + i * step;
    convert_and_note(survey, ANGLE_UNIT_DEGREES, "the angle keys", "");
    return true;
}

/* A keyed scan may list an angle for every frame, or for the views alone. */
static bool pick_views(const Survey *survey, const AngleList *list, Error *error) {
    const FrameRun *views = &survey->scan->sources->runs[FRAMES_VIEWS][0];
    const int count = list->numbers.count;
    if (count != views->count && count != survey->stored_frames) {
        char frames[64] = "";
        if (survey->stored_frames != views->count)
            snprintf(frames, sizeof frames, " among %d frames", survey->stored_frames);
        const bool swapped = count == survey->scan->rows && !survey->kinds;
        return FAIL(error, STATUS_INPUT,
                    "%s gives %d angles, but %s holds %d views%s; %sgive one angle per view with input.angles, or set "
                    "input.angle_step_deg",
                    list->source, count, views->stack->name, views->count, frames,
                    !swapped           ? ""
                    : views->sinograms ? "if these are projections, set input.order = projections; else "
                                       : "if these are sinograms, set input.order = sinograms; else ");
    }
    for (int i = 0; i < views->count; i++) {
        survey->scan->angles[i] = list->numbers.values[count == views->count ? i : views->indices[i]];
        if (!(fabs(survey->scan->angles[i]) < 1e12))
            return FAIL(error, STATUS_INPUT,
                        "%s gives view %d the angle %g; give sound angles with input.angles or input.angle_step_deg",
                        list->source, i, survey->scan->angles[i]);
    }
    return true;
}

static double span_of(const double *angles, int count) {
    double least = angles[0], most = angles[0];
    for (int i = 1; i < count; i++) {
        least = fmin(least, angles[i]);
        most = fmax(most, angles[i]);
    }
    return most - least;
}

static bool use_list(Survey *survey, const AngleList *list, Error *error) {
    if (!pick_views(survey, list, error)) return false;
    const int views = view_count(survey);
    const double span = span_of(survey->scan->angles, views);
    if (span == 0 && views > 1)
        return FAIL(error, STATUS_INPUT,
                    "%s gives every view the angle %g; give the real ones with input.angles or input.angle_step_deg",
                    list->source, survey->scan->angles[0]);
    const AngleUnit given = survey->input->angle_unit, label = angle_unit_of_label(list->numbers.unit.text);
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
        survey_need(survey, "angle_unit", &reason);
    else
        convert_and_note(survey, unit, list->short_source,
                         stated == ANGLE_UNIT_AUTO ? " (no unit is stated: judged by their span)" : "");
    return true;
}

static bool read_dataset(hid_t root, const char *path, AngleList *list, Error *error) {
    const H5Text file = h5_file_name(root);
    list->short_source = list->source;
    return path_format(list->source, error, "%s:%s", file.text, path) &&
           h5_read_numbers(root, path, &list->numbers, error);
}

static bool read_named(const Survey *survey, AngleList *list, Error *error) {
    Place place;
    if (!survey_locate(survey, &survey->input->angles, &place, error)) return false;
    if (place.root >= 0) {
        const bool ok = read_dataset(place.root, place.path, list, error);
        h5_close(place.root);
        return ok;
    }
    Column column;
    if (!column_read(place.path, &column, error)) return false;
    list->numbers = (Numbers){column.values, column.count, {""}};
    list->short_source = place.path;
    snprintf(list->numbers.unit.text, sizeof list->numbers.unit.text, "%s", column.title);
    return path_format(list->source, error, "%s", place.path);
}

/* NAN unless the part is a single number. */
static double read_setting(const Survey *survey, Part part, Label *unit, char path[MAX_PATH_BYTES]) {
    Numbers numbers;
    Error ignored;
    if (!entry_find(&survey->entry, survey->root, part, path) ||
        !h5_read_numbers(survey->root, path, &numbers, &ignored))
        return NAN;
    const double value = numbers.count == 1 ? numbers.values[0] : NAN;
    if (unit) *unit = numbers.unit;
    free(numbers.values);
    return value;
}

/* From the start and step that were asked of the motor. Leaves the list empty if the scan has none. */
static bool read_planned(const Survey *survey, AngleList *list, Error *error) {
    char path[MAX_PATH_BYTES], count_path[MAX_PATH_BYTES];
    const int views = view_count(survey);
    const double count = read_setting(survey, PART_ANGLE_COUNT, NULL, count_path),
                 start = read_setting(survey, PART_ANGLE_START, NULL, path);
    const double step = read_setting(survey, PART_ANGLE_STEP, &list->numbers.unit, path);
    if (!isfinite(start) || !isfinite(step)) return true;
    if (isfinite(count) && count != views)
        return FAIL(error, STATUS_INPUT,
                    "%s has no list of angles, and %s states %.0f angles where it holds %d views; frames were lost, so "
                    "give their angles with input.angles or input.angle_step_deg",
                    survey->input->path, count_path, count, views);
    list->numbers.values = allocate(views, sizeof *list->numbers.values, error);
    if (!list->numbers.values) return false;
    list->numbers.count = views;
    for (int i = 0; i < views; i++) list->numbers.values[i] = start + i * step;
    list->short_source = "the planned start and step, since the scan lists no angles";
    return path_format(list->source, error, "%s:%s", survey->input->path, path);
}

bool survey_angles(Survey *survey, Error *error) {
    const InputSettings *input = survey->input;
    survey->scan->angles = allocate(view_count(survey), sizeof *survey->scan->angles, error);
    if (!survey->scan->angles) return false;
    if (!isnan(input->angle_start_deg) || !isnan(input->angle_step_deg) || !isnan(input->angle_last_deg))
        return use_keys(survey, error);
    AngleList list = {0};
    char path[MAX_PATH_BYTES];
    bool ok = true;
    if (input->angles.path[0]) {
        ok = read_named(survey, &list, error);
        if (!ok) error_prefix(error, "input.angles");
    } else if (entry_find(&survey->entry, survey->root, PART_ANGLES, path)) {
        ok = read_dataset(survey->root, path, &list, error);
        list.short_source = path;
    } else {
        ok = read_planned(survey, &list, error);
    }
    if (ok && list.numbers.values) {
        ok = use_list(survey, &list, error);
    } else if (ok) {
        Error reason;
        error_set(
            &reason, STATUS_USAGE,
            "%s states no angles for its %d views; set input.angles, input.angle_step_deg or input.angle_last_deg",
            input->path, view_count(survey));
        survey_need(survey, "angles", &reason);
    }
    free(list.numbers.values);
    return ok;
}
