#include "analysis/exposure.h"

#include <math.h>
#include <stdio.h>

#include "analysis/exposure/beam_loss.h"
#include "analysis/exposure/darks.h"
#include "analysis/exposure/flats.h"
#include "analysis/exposure/repeats.h"
#include "analysis/exposure/saturation.h"
#include "base/findings.h"

enum { COMPARED_VIEWS = 128, LISTED_RANGES = 24 };

/* All that was seen. */
typedef struct {
    const Input *input;
    ViewMeasure *views;
    int *frames; /* room for the number of each view */
    FlatClipping clipping;
    FlatVerdict flats;
    DarkVerdict darks;
} Observations;

typedef struct {
    char text[LISTED_RANGES * 20];
} RangeText;

/* "7, 60:64", as input.exclude takes it. */
static RangeText format_ranges(const int *frames, int count) {
    RangeText ranges = {""};
    int length = 0;
    for (int first = 0, end = 1, listed = 0; first < count && listed <= LISTED_RANGES; first = end++, listed++) {
        while (end < count && frames[end] == frames[end - 1] + 1) end++;
        char *at = ranges.text + length;
        const size_t room = sizeof ranges.text - (size_t)length;
        if (listed == LISTED_RANGES)
            length += snprintf(at, room, " and %d more", count - first);
        else if (end - first == 1)
            length += snprintf(at, room, "%s%d", first ? ", " : "", frames[first]);
        else
            length += snprintf(at, room, "%s%d:%d", first ? ", " : "", frames[first], frames[end - 1] + 1);
    }
    return ranges;
}

static const struct {
    FindingCode code;
    const char *cause, *seen, *effect;
} VIEW_FAULTS[VIEW_STATES] = {
    [VIEW_WITHOUT_BEAM] = {FINDING_VIEWS_WITHOUT_BEAM, "views without beam",
                           "lost all or part of the beam, as behind a shutter",
                           "streaks the slices and raises their values"},
    [VIEW_SATURATED] = {FINDING_VIEWS_SATURATED, "saturated views", "reached the top of the camera's range",
                        "streaks the slices and falsifies their values"},
    [VIEW_REPEATED] = {FINDING_VIEWS_REPEATED, "repeated views", "repeated an earlier frame at a new angle",
                       "smears the slices"},
};

static int list_frames(const Observations *seen, ViewState state) {
    int count = 0;
    for (int view = 0; view < seen->input->selection.views; view++)
        if (seen->views[view].state == state) seen->frames[count++] = seen->input->selection.frames[view];
    return count;
}

static void report_views(const Observations *seen, ViewState state, bool some_are_sound) {
    const int count = list_frames(seen, state), all = seen->input->selection.views;
    if (count == 0) return;
    Finding finding = {.code = VIEW_FAULTS[state].code, .views = seen->frames, .view_count = count};
    if (some_are_sound) snprintf(finding.remedy, sizeof finding.remedy, "input.exclude = auto");
    finding_report(finding, "%d of the %d views (%s) %s, which %s; %s", count, all,
                   format_ranges(seen->frames, count).text, VIEW_FAULTS[state].seen, VIEW_FAULTS[state].effect,
                   some_are_sound ? "leave them out with input.exclude = auto"
                                  : "check input.data and input.flats, or scan again");
}

/* A wrong dark falsifies the ratio, so the dark must be mended first. */
static void report_open_beam(const Observations *seen) {
    const double ratio = seen->flats.open_beam, given = seen->input->references.flat_scale;
    Finding finding = {.code = FINDING_EXPOSURE_MISMATCH, .has_value = true, .value = ratio};
    snprintf(finding.remedy, sizeof finding.remedy, "correction.flat_scale = %.3g", given * ratio);
    const Finding named = finding;
    if (seen->darks.evidence) finding.remedy[0] = '\0';
    finding_report(finding,
                   "the open beam in the views is %.2f times that of the %sflats, as after a change of exposure%s, so "
                   "the volume's values are too %s, most of all near its rim; set %s, or correction.beam = borders, "
                   "which also follows a drifting beam",
                   ratio, given == 1 ? "" : "scaled ", ratio < 1 ? " or behind a wide container" : "",
                   ratio < 1 ? "high" : "low", named.remedy);
}

/* The views' noise shows that darks are a sum, but not of how many frames. */
static void report_darks(const Observations *seen) {
    const References *references = &seen->input->references;
    Finding finding = {.code = FINDING_EXPOSURE_MISMATCH};
    if (seen->darks.factor)
        snprintf(finding.remedy, sizeof finding.remedy, "correction.dark_scale = %.6g", 1.0 / seen->darks.factor);
    if (references->dark_count == 0)
        finding_report(finding,
                       "correction.dark_level is %g, but %s, so dense parts of the volume come out too dense; lower it",
                       references->dark_level, seen->darks.evidence);
    else
        finding_report(finding,
                       "the %sdarks read %.0f, but %s; they seem to be summed or of a longer exposure, so dense parts "
                       "of the volume come out too dense; set %s, or replace them with correction.dark_level or "
                       "input.darks",
                       references->dark_scale == 1 ? "" : "scaled ", references->dark_level, seen->darks.evidence,
                       seen->darks.factor ? finding.remedy : "correction.dark_scale (0.05 for a sum of 20 frames)");
}

static void report_references(const Observations *seen) {
    if (!isnan(seen->clipping.value))
        finding_report((Finding){.code = FINDING_FLATS_SATURATED},
                       "%.0f%% of the flats' pixels are clipped at %.0f, so the beam is taken to be weaker than it was "
                       "and the volume's values are too low; scan again with a shorter exposure, or leave out the "
                       "clipped part with input.columns or input.rows",
                       100 * seen->clipping.share, seen->clipping.value);
    if (seen->flats.hold_sample)
        finding_report(
            (Finding){.code = FINDING_FLATS_NOT_EMPTY},
            "the flats seem to show the sample: they have a shadow that the views share or uncover, so it is "
            "subtracted from every view, which leaves rings and wrong values; name empty ones with "
            "input.flats, or set input.flats = none and input.values = counts");
    if (!isnan(seen->flats.open_beam)) report_open_beam(seen);
    if (seen->darks.evidence) report_darks(seen);
}

static const char *worst_cause(const Observations *seen) {
    if (seen->flats.hold_sample) return "the sample in the flats";
    for (ViewState state = VIEW_WITHOUT_BEAM; state < VIEW_STATES; state++)
        if (list_frames(seen, state)) return VIEW_FAULTS[state].cause;
    if (!isnan(seen->clipping.value)) return "saturated flats";
    if (seen->darks.evidence) return "darks that are too bright";
    return isnan(seen->flats.open_beam) ? NULL : "flats of another exposure";
}

/* Compares the references with sound views from all over the scan. Clipped flats explain any difference. */
static bool compare_references(const PixelGrid *grid, Observations *seen, Error *error) {
    const Input *input = seen->input;
    int *chosen = seen->frames, sound = 0;
    for (int view = 0; view < input->selection.views; view++)
        if (seen->views[view].state == VIEW_SOUND) chosen[sound++] = view;
    const int count = min_int(sound, COMPARED_VIEWS);
    if (count == 0) return true;
    for (int i = 1; i < count; i++) chosen[i] = chosen[(int64_t)i * (sound - 1) / (count - 1)];
    const bool has_dark = input->references.dark_count || input->references.dark_level > 0;
    if (has_dark && !compare_darks(grid, chosen, count, &seen->darks, error)) return false;
    if (input->references.flat_count == 0 || !isnan(seen->clipping.value)) return true;
    if (!compare_flats(grid, chosen, count, &seen->flats, error)) return false;
    if (seen->flats.hold_sample || beam_is_corrected(input)) seen->flats.open_beam = NAN;
    return true;
}

static bool observe(const RowBlock *sample, Observations *seen, Heap *heap, Error *error) {
    const int views = seen->input->selection.views;
    seen->views = heap_allocate(heap, views, sizeof *seen->views, error);
    seen->frames = heap_allocate(heap, views, sizeof *seen->frames, error);
    float *scratch = heap_allocate(heap, views, sizeof *scratch, error);
    PixelGrid grid;
    if (!seen->views || !seen->frames || !scratch || !pixel_grid_init(&grid, seen->input, sample, heap, error) ||
        !measure_views(&grid, seen->views, error))
        return false;
    seen->clipping = mark_saturated_views(&grid, seen->views, scratch);
    mark_views_without_beam(seen->input, seen->views, scratch);
    mark_repeated_views(seen->input, seen->views);
    return compare_references(&grid, seen, error);
}

bool examine_exposure(const Input *input, const RowBlock *sample, bool quiet, Exposure *exposure, Heap *heap,
                      Error *error) {
    *exposure = (Exposure){.levels = heap_allocate(heap, input->selection.views, sizeof(float), error),
                           .odd = heap_allocate(heap, input->selection.views, sizeof(bool), error)};
    Heap own = {0};
    Observations seen = {.input = input, .flats.open_beam = NAN};
    const bool ok = exposure->levels && exposure->odd && observe(sample, &seen, &own, error);
    for (int view = 0; ok && view < input->selection.views; view++) {
        exposure->levels[view] = seen.views[view].level;
        exposure->odd[view] = seen.views[view].state != VIEW_SOUND;
        exposure->odd_count += exposure->odd[view];
    }
    if (ok) exposure->cause = worst_cause(&seen);
    const bool used = !input->settings->input.exclude.automatic; /* views that are left out do no harm */
    for (ViewState state = VIEW_WITHOUT_BEAM; ok && !quiet && used && state < VIEW_STATES; state++)
        report_views(&seen, state, exposure->odd_count < input->selection.views);
    if (ok && !quiet) report_references(&seen);
    heap_free(&own);
    return ok;
}
