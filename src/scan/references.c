/* Finds the flats and darks, and settles what the values are. */
#include <string.h>

#include "base/io.h"
#include "base/log.h"
#include "scan/survey.h"

static const char *const NAMES[FRAME_KINDS] = {"views", "flats", "darks"};

/* Flats and darks need not be stored in the order of the views; their shape usually tells. */
static bool settle_order(const Survey *survey, FrameKind kind, const Opened *opened, bool tiff, bool *sinograms,
                         Error *error) {
    const Scan *scan = survey->scan;
    const Stack *stack = opened->stack;
    const bool as_frames = stack->lines == scan->rows;
    const bool as_sinograms =
        stack->planes == scan->rows && (scan->order == ORDER_SINOGRAMS || opened->order == ORDER_SINOGRAMS);
    if (stack->columns != scan->columns || (!as_frames && !as_sinograms))
        return FAIL(
            error, STATUS_INPUT,
            "%s holds %d x %d x %d pixels, but the views have %d rows x %d columns; set input.%s to those of this scan",
            stack->name, stack->planes, stack->lines, stack->columns, scan->rows, scan->columns, NAMES[kind]);
    *sinograms = as_sinograms;
    if (!as_frames || !as_sinograms || scan->rows == 1) return true;
    *sinograms = opened->order == ORDER_AUTO ? !tiff : opened->order == ORDER_SINOGRAMS;
    if (opened->order == ORDER_AUTO)
        log_warning("%s has as many frames as rows, so its order is not certain; it is read as %s", stack->name,
                    *sinograms ? "sinograms, like the views" : "one frame per page");
    return true;
}

/* Whether every plane is zero or unwritten. */
static bool is_blank(const Survey *survey, const Stack *stack, bool *blank, Error *error) {
    *blank = true;
    for (int plane = 0; *blank && plane < stack->planes && stack->lines > 0 && stack->columns > 0; plane++) {
        Error unwritten;
        if (stack_check_plane(stack, plane, &unwritten) &&
            !stack_plane_is_blank(stack, plane, &survey->scan->sources->shelf, blank, error))
            return false;
    }
    return true;
}

static bool add_stack(Survey *survey, FrameKind kind, const Opened *opened, bool tiff, const uint8_t *kinds,
                      const char *where, Error *error) {
    bool sinograms = false;
    if (!settle_order(survey, kind, opened, tiff, &sinograms, error)) return false;
    const int before = survey->scan->frames[kind].count;
    if (!survey_add_run(survey, kind, opened->stack, sinograms, sinograms ? NULL : kinds, error)) return false;
    const int count = survey->scan->frames[kind].count - before;
    survey_note(survey, NAMES[kind], "%d at %s (%s)", count, where, opened->stack->storage);
    return count > 0 || FAIL(error, STATUS_INPUT, "%s holds no %s; set input.%s to others, or to none", where,
                             NAMES[kind], NAMES[kind]);
}

/* Another scan's keyed stack gives its frames of that kind. One whose keys are all alike gives them all. */
static bool add_named_dataset(Survey *survey, FrameKind kind, const Place *place, Error *error) {
    Opened opened;
    if (!survey_open_dataset(survey, place->root, place->path, &opened, error)) return false;
    char key_path[MAX_PATH_BYTES];
    uint8_t *kinds = NULL;
    const size_t frames = (size_t)opened.stack->planes;
    if (frames > 0 && survey_key_beside(place->root, place->path, key_path)) {
        kinds = survey_read_kinds(place->root, key_path, opened.stack, (int)frames, error);
        if (!kinds) return false;
    }
    const bool mixed = kinds && memcmp(kinds, kinds + 1, frames - 1) != 0;
    const bool ok = add_stack(survey, kind, &opened, false, mixed ? kinds : NULL, opened.stack->name, error);
    free(kinds);
    return ok;
}

static bool add_named(Survey *survey, FrameKind kind, const Location *location, Error *error) {
    Place place;
    Opened opened;
    bool ok = survey_locate(survey, location, &place, error);
    if (ok && place.root >= 0)
        ok = add_named_dataset(survey, kind, &place, error);
    else if (ok && is_other_than_tiff(place.path) && !place.path[tiff_stem_length(place.path)])
        ok = FAIL(error, STATUS_INPUT,
                  "%s is not a TIFF file; if it is HDF5, add the data set, as in %s:/exchange/data_%s", place.path,
                  last_component(place.path), kind == FRAMES_FLATS ? "white" : "dark");
    else if (ok)
        ok = survey_open_tiff(survey, place.path, kind, &opened, error) &&
             add_stack(survey, kind, &opened, true, NULL, place.path, error);
    h5_close(place.root);
    if (!ok && error->status == STATUS_INPUT) error_prefix(error, "input.%s", NAMES[kind]);
    return ok;
}

/* Acquisition programs write one frame of zeros, or an empty data set, where none was taken. */
static bool add_part(Survey *survey, FrameKind kind, Part part, Error *error) {
    char path[MAX_PATH_BYTES];
    if (!entry_find(&survey->entry, survey->root, part, path)) return true;
    Opened opened;
    if (!survey_open_dataset(survey, survey->root, path, &opened, error)) return false;
    const Stack *stack = opened.stack;
    const bool lines_are_frames = survey->scan->order == ORDER_SINOGRAMS && stack->planes == survey->scan->rows;
    bool placeholder = false;
    if ((lines_are_frames ? stack->lines : stack->planes) <= 1 && !is_blank(survey, stack, &placeholder, error))
        return false;
    if (!placeholder) return add_stack(survey, kind, &opened, false, NULL, path, error);
    survey_note(survey, NAMES[kind], "%s is a placeholder with no signal, and is ignored", path);
    return true;
}

static bool add_keyed(Survey *survey, FrameKind kind, Error *error) {
    const FrameRun *views = &survey->scan->sources->runs[FRAMES_VIEWS][0];
    if (!survey_add_run(survey, kind, views->stack, views->sinograms, survey->kinds, error)) return false;
    if (survey->scan->frames[kind].count)
        survey_note(survey, NAMES[kind], "%d, by their key", survey->scan->frames[kind].count);
    return true;
}

/* `early` is how many came before the views, where their keys do not say. */
static bool find_frames(Survey *survey, FrameKind kind, int *early, Error *error) {
    const Location *location = kind == FRAMES_FLATS ? &survey->input->flats : &survey->input->darks;
    *early = INT_MAX;
    if (location->none) return true;
    if (location->path[0]) return add_named(survey, kind, location, error);
    if (survey->kinds && !add_keyed(survey, kind, error)) return false;
    if (survey->scan->frames[kind].count > 0) return true;
    if (!add_part(survey, kind, kind == FRAMES_FLATS ? PART_FLATS : PART_DARKS, error)) return false;
    *early = survey->scan->frames[kind].count;
    return add_part(survey, kind, kind == FRAMES_FLATS ? PART_FLATS_AFTER : PART_DARKS_AFTER, error);
}

static bool time_flats(const Survey *survey, int early, Error *error) {
    Scan *scan = survey->scan;
    const int flats = scan->frames[FRAMES_FLATS].count;
    scan->views_before_flat = allocate(flats + 1, sizeof *scan->views_before_flat, error);
    if (!scan->views_before_flat) return false;
    const FrameRun *run = &scan->sources->runs[FRAMES_FLATS][0], *views = &scan->sources->runs[FRAMES_VIEWS][0];
    for (int flat = 0, before = 0; flat < flats; flat++) {
        while (run->stack == views->stack && before < views->count && views->indices[before] < run->indices[flat])
            before++;
        scan->views_before_flat[flat] = flat < early ? before : views->count;
    }
    return true;
}

static bool check_flats_have_signal(const Survey *survey, Error *error) {
    ScanSources *sources = survey->scan->sources;
    for (int r = 0; r < sources->run_counts[FRAMES_FLATS]; r++) {
        const FrameRun *run = &sources->runs[FRAMES_FLATS][r];
        bool blank = true;
        for (int i = 0; blank && i < run_plane_count(run); i++)
            if (!stack_plane_is_blank(run->stack, run_plane(run, i), &sources->shelf, &blank, error)) return false;
        if (blank)
            return FAIL(error, STATUS_INPUT,
                        "the flats of %s hold only zeros; set input.flats to real ones, or to none", run->stack->name);
    }
    return true;
}

static void settle_values(Survey *survey) {
    Scan *scan = survey->scan;
    const bool flats = scan->frames[FRAMES_FLATS].count > 0;
    if (!flats && survey->input->values == VALUES_AUTO) {
        Error reason;
        error_set(&reason, STATUS_USAGE,
                  "%s has no flats, so its values could be anything; set input.flats, or set input.values to counts, "
                  "transmission or line_integrals",
                  survey->input->path);
        survey_need(survey, "values", &reason);
        return;
    }
    scan->values = VALUES_COUNTS;
    survey_note(survey, "values", flats ? "counts" : "counts, with no flats: the open beam is taken from the borders");
    if (scan->frames[FRAMES_DARKS].count == 0 && !survey->input->darks.none)
        log_warning("%s has no darks, so the dark level is taken as zero; set input.darks, to none if that is right",
                    survey->input->path);
}

bool survey_references(Survey *survey, Error *error) {
    const InputSettings *input = survey->input;
    if (input->values == VALUES_TRANSMISSION || input->values == VALUES_LINE_INTEGRALS) {
        const char *name = input->values == VALUES_TRANSMISSION ? "transmission" : "line integrals";
        survey->scan->values = input->values;
        survey_note(survey, "values", "%s, so no flats or darks are used", name);
        if (input->flats.path[0] || input->darks.path[0])
            log_warning("input.flats and input.darks are not used, since input.values says that the views are %s",
                        name);
        return time_flats(survey, 0, error);
    }
    int early_flats = 0, early_darks = 0;
    if (!find_frames(survey, FRAMES_FLATS, &early_flats, error) ||
        !find_frames(survey, FRAMES_DARKS, &early_darks, error) || !check_flats_have_signal(survey, error) ||
        !time_flats(survey, early_flats, error))
        return false;
    settle_values(survey);
    return true;
}
