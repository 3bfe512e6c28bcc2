#include "scan/survey.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

Survey *survey_create(const InputSettings *input, Pool *pool, Error *error) {
    Survey *survey = allocate(1, sizeof *survey, error);
    Scan *scan = allocate(1, sizeof *scan, error);
    ScanSources *sources = allocate(1, sizeof *sources, error);
    if (!survey || !scan || !sources) {
        free(survey);
        free(scan);
        free(sources);
        return NULL;
    }
    decoder_shelf_init(&sources->shelf);
    *scan = (Scan){.pixel_size_um = NAN, .energy_kev = NAN, .propagation_distance_mm = NAN, .sources = sources};
    for (int kind = 0; kind < FRAME_KINDS; kind++) scan->frames[kind].rows_decoded_together = 1;
    survey->input = input;
    survey->pool = pool;
    survey->scan = scan;
    survey->root = H5I_INVALID_HID;
    return survey;
}

void survey_destroy(Survey *survey) {
    if (!survey) return;
    scan_close(survey->scan);
    free(survey->kinds);
    free(survey);
}

void survey_note(Survey *survey, const char *label, const char *format, ...) {
    if (survey->note_count == MAX_NOTES) return;
    char *note = survey->notes[survey->note_count++];
    const int used = snprintf(note, sizeof survey->notes[0], "%-9s ", label);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note + used, sizeof survey->notes[0] - (size_t)used, format, arguments);
    va_end(arguments);
}

void survey_need(Survey *survey, const char *key, const Error *reason) {
    if (survey->need_count < MAX_NEEDS) survey->needs[survey->need_count++] = (Need){key, *reason};
}

static bool in_range(const Range *range, int index) {
    return index >= range->start && index < range->stop && (index - range->start) % max_int(range->step, 1) == 0;
}

static bool view_is_used(const InputSettings *input, int view) {
    for (int i = 0; i < input->exclude.count; i++)
        if (in_range(&input->exclude.ranges[i], view)) return false;
    return in_range(&input->views, view);
}

/* Views that the keys leave out may be missing, so that the finished part of a broken-off scan can be used. */
static bool check_written(const Survey *survey, FrameKind kind, const FrameRun *run, Error *error) {
    for (int i = 0; i < run_plane_count(run); i++) {
        const bool used = kind != FRAMES_VIEWS || run->sinograms || view_is_used(survey->input, i);
        if (used && !stack_check_plane(run->stack, run_plane(run, i), error)) return false;
    }
    return true;
}

/* Where space was set aside in advance, a scan that broke off ends in zeros: this finds where they begin. Reads check
 * the other planes. Zero is a sound line integral, so there only views count, in a scan that starts with signal. */
static bool check_ending(const Scan *scan, const int *planes, int count, Error *error) {
    const Stack *stack = scan->sources->runs[FRAMES_VIEWS][0].stack;
    DecoderShelf *shelf = &scan->sources->shelf;
    const bool integrals = scan->values == VALUES_LINE_INTEGRALS;
    if (count == 0 || scan->values == VALUES_AUTO || (integrals && scan->order == ORDER_SINOGRAMS)) return true;
    bool blank = false;
    if (!stack_plane_is_blank(stack, planes[count - 1], shelf, &blank, error)) return false;
    if (!blank) return true;
    for (int i = 0; integrals && i < min_int(count, 2); i++) {
        if (!stack_plane_is_blank(stack, planes[i], shelf, &blank, error)) return false;
        if (blank) return true;
    }
    int first_blank = count - 1;
    for (int last_sound = -1; last_sound + 1 < first_blank;) {
        const int middle = (last_sound + first_blank) / 2;
        if (!stack_plane_is_blank(stack, planes[middle], shelf, &blank, error)) return false;
        *(blank ? &first_blank : &last_sound) = middle;
    }
    return sources_check_signal(scan, planes[first_blank], error);
}

static bool check_used_planes(const Survey *survey, Error *error) {
    const InputSettings *input = survey->input;
    const FrameRun *run = &survey->scan->sources->runs[FRAMES_VIEWS][0];
    int *planes = allocate(run_plane_count(run), sizeof *planes, error), count = 0;
    for (int i = 0; planes && i < run_plane_count(run); i++)
        if (run->sinograms ? !input->rows.middle && in_range(&input->rows, i) : view_is_used(input, i))
            planes[count++] = run_plane(run, i);
    const bool ok = planes && check_ending(survey->scan, planes, count, error);
    free(planes);
    return ok;
}

static bool check_frames(const Survey *survey, Error *error) {
    Scan *scan = survey->scan;
    ScanSources *sources = scan->sources;
    int total = 0;
    for (int kind = 0; kind < FRAME_KINDS; kind++) total += scan->frames[kind].count;
    if (total > MAX_FRAMES)
        return FAIL(error, STATUS_INPUT, "%s has %d views, flats and darks, beyond the limit of %d; split it",
                    survey->input->path, total, MAX_FRAMES);
    sources->has_signal = allocate(sources->runs[FRAMES_VIEWS][0].stack->planes, sizeof *sources->has_signal, error);
    if (!sources->has_signal) return false;
    for (int kind = 0; kind < FRAME_KINDS; kind++)
        for (int i = 0; i < sources->run_counts[kind]; i++)
            if (!check_written(survey, (FrameKind)kind, &sources->runs[kind][i], error)) return false;
    return check_used_planes(survey, error);
}

bool survey_run(Survey *survey, Error *error) {
    h5_lock();
    const bool ok = survey_views(survey, error) && survey_references(survey, error) && survey_angles(survey, error);
    if (ok) survey_quantities(survey);
    h5_close(survey->root);
    survey->root = H5I_INVALID_HID;
    h5_unlock();
    return ok && check_frames(survey, error);
}
