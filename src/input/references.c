#include "input/references.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/log.h"
#include "base/order.h"
#include "input/flat_shadows.h"

/* Keeps the frames whose mean is within the bounds, at the start of the lists. */
static void keep_within(Levels *levels, float least, float most, const char *kind) {
    char listed[128] = "";
    int kept = 0;
    for (int i = 0; i < levels->count; i++) {
        const size_t length = strlen(listed);
        if (levels->means[i] >= least && levels->means[i] <= most) {
            levels->frames[kept] = levels->frames[i];
            levels->means[kept++] = levels->means[i];
        } else if (i - kept < 8) {
            snprintf(listed + length, sizeof listed - length, "%s%d", length ? ", " : "", levels->frames[i]);
        }
    }
    const int dropped = levels->count - kept;
    if (dropped)
        log_warning("%d of the %d %s are left out, because their brightness shows that they are not %s (numbers %s%s)",
                    dropped, levels->count, kind, kind, listed, dropped > 8 ? ", ..." : "");
    levels->count = kept;
}

/* Drops the marked flats, unless no other is left. Returns whether any went. */
static bool drop_flats(Levels *flats, const bool *marked) {
    int kept = 0;
    for (int i = 0; i < flats->count; i++)
        if (!marked[flats->frames[i]]) flats->frames[kept++] = flats->frames[i];
    if (kept == 0 || kept == flats->count) return false;
    flats->count = kept;
    return true;
}

/* A scale of frames that the scan lacks is 1. */
static float scale_of(const Scan *scan, FrameKind kind, double given, const char *key) {
    if (scan->frames[kind].count > 0) return (float)given;
    if (given != 1) log_warning("%s has no effect, since the scan has no %s", key, frame_kind_name(kind));
    return 1;
}

/* A frame has 1/N of the level and of the variance of a sum of N. */
static void scale_darks(Levels *darks, float scale) {
    for (int i = 0; i < darks->count; i++) darks->means[i] *= scale;
    darks->noise *= sqrtf(scale);
    if (scale != 1) darks->factor = 0;
}

/* Flats are judged against the views, so those are brought to the exposure of the flats. */
static void scale_views(Levels *views, float dark, float flat_scale) {
    if (flat_scale == 1) return;
    for (int i = 0; i < views->count; i++) views->means[i] = dark + (views->means[i] - dark) / flat_scale;
    for (int i = 0; i < views->count * views->rows * views->patches_per_row; i++)
        views->patches[i] = dark + (views->patches[i] - dark) / flat_scale;
}

/* The usual level of the flats that saw the beam. Most may have been taken with the shutter closed, so a median of all
 * would not do: a flat counts only if it has at least a quarter of the signal of the views. */
static float beam_level(const Levels *flats, float dark, float view_level) {
    const float lit = usual_level(flats, dark + 0.25F * (view_level - dark), INFINITY);
    return isnan(lit) ? usual_level(flats, -INFINITY, INFINITY) : lit;
}

/* Drops darks that saw the beam, and those that were never read out. The usual dark is the median of the darks below
 * half the beam. A dark stays if it differs from that by at most a tenth of the beam's signal; on a detector with an
 * offset, it must also have 80% of the offset. If even the dimmest dark is as bright as the beam, all go. */
static void drop_false_darks(Levels *darks, float dimmest, float view_level, float beam) {
    const bool all_lit = dimmest > view_level && dimmest > 0.8F * beam && beam > view_level;
    const float usual = usual_level(darks, dimmest, max_float(dimmest, (dimmest + beam) / 2));
    const float slack = 0.1F * max_float(beam - usual, 0);
    keep_within(darks, usual - (usual > 0.01F * slack ? min_float(slack, 0.2F * usual) : slack),
                all_lit ? -INFINITY : usual + slack, "darks");
}

/* Flats without beam differ from the darks by noise alone, which may leave them a little brighter. */
static bool check_beam(const char *path, const Levels *flats, float beam, float dark, float view_level, Error *error) {
    if (flats->count && fabsf(beam - dark) < min_float(0.02F * (view_level - dark), 0.1F * dark))
        return FAIL(error, STATUS_INPUT,
                    "%s: the flats (mean %g) are not brighter than the darks (%g), though the views are (%g), so they "
                    "were taken without beam; name others with input.flats, or set input.flats = none and "
                    "input.values = counts; if their exposure was that much shorter, set correction.flat_scale",
                    path, beam, dark, view_level);
    if (beam > dark) return true;
    return FAIL(error, STATUS_INPUT,
                "%s: the %s (mean %g) are not brighter than the darks (%g); check input.flats, input.darks and "
                "input.values, or correction.dark_scale and correction.dark_level",
                path, flats->count ? "flats" : "borders of the views", beam, dark);
}

static bool check_sign(const char *path, const Levels *views, const Levels *flats, Error *error) {
    if (!views->wrapped && !flats->wrapped) return true;
    return FAIL(error, STATUS_INPUT,
                "%s: the %s hold large negative counts, as when counts above 32767 are stored as signed 16-bit "
                "integers and wrap around; store the same bytes as uint16",
                path, views->wrapped ? "views" : "flats");
}

/* Shortens the lists of flats and darks. A true flat has between half and twice the usual signal. */
static bool drop_false_frames(const Settings *settings, const Scan *scan, Levels *levels, References *references,
                              Heap *heap, Error *error) {
    Levels *views = &levels[FRAMES_VIEWS], *flats = &levels[FRAMES_FLATS], *darks = &levels[FRAMES_DARKS];
    references->open_beam = select_median(views->borders, views->count);
    const float constant = isnan(settings->correction.dark_level) ? 0 : (float)settings->correction.dark_level;
    const float found = usual_level(darks, -INFINITY, usual_level(views, -INFINITY, INFINITY)),
                unlit = isnan(found) ? constant : found;
    scale_views(views, unlit, references->flat_scale);
    const float view_level = usual_level(views, -INFINITY, INFINITY);
    float dimmest = darks->count ? INFINITY : 0;
    for (int i = 0; i < darks->count; i++) dimmest = min_float(dimmest, darks->means[i]);
    const float beam = flats->count ? beam_level(flats, unlit, view_level) : references->open_beam;
    drop_false_darks(darks, dimmest, view_level, beam);
    const float dark = darks->count ? usual_level(darks, -INFINITY, INFINITY) : constant;
    if (!check_beam(settings->input.path, flats, beam, dark, view_level, error)) return false;
    bool *shadowed = heap_allocate(heap, flats->count, sizeof(bool), error);
    if (!shadowed || !find_shadowed_flats(settings, scan, levels, dark, beam, shadowed, error)) return false;
    keep_within(flats, dark + 0.5F * (beam - dark), dark + 2 * (beam - dark), "flats");
    references->revised = drop_flats(flats, shadowed);
    references->least_beam = 1e-3F * (beam - dark);
    references->flat_level = beam;
    references->dark_level = dark;
    references->dark_noise = darks->noise;
    references->dark_factor = views->factor == 1 ? darks->factor : 0;
    return true;
}

/* A series taken before view n has the time n - 1/2. Outside the first and last series the nearest one holds. */
static bool group_series(FlatMethod method, const Scan *scan, const Selection *selection, References *references,
                         Heap *heap, Error *error) {
    const int *taken_before = scan->views_before_flat, *flats = references->flats;
    references->series_ends = heap_allocate(heap, references->flat_count, sizeof(int), error);
    references->mix = heap_allocate(heap, selection->views, sizeof(FlatMix), error);
    if (!references->series_ends || !references->mix) return false;
    const bool by_time = method == FLAT_AUTO || method == FLAT_INTERPOLATED;
    for (int i = 1; by_time && i < references->flat_count; i++)
        if (taken_before[flats[i]] != taken_before[flats[i - 1]])
            references->series_ends[references->series_count++] = i;
    references->series_ends[references->series_count++] = references->flat_count;
    if (method == FLAT_INTERPOLATED && references->series_count == 1)
        log_warning("the scan has no second series of flats to interpolate towards, so their mean is used");
    references->method = method != FLAT_AUTO ? method : references->series_count > 1 ? FLAT_INTERPOLATED : FLAT_MEAN;

    int series = 0;
    for (int view = 0; view < selection->views; view++) {
        const int frame = selection->frames[view];
        const int *ends = references->series_ends;
        while (series + 1 < references->series_count && taken_before[flats[ends[series]]] <= frame) series++;
        references->mix[view].series = series;
        if (series + 1 == references->series_count) continue;
        const int from = taken_before[flats[ends[series] - 1]], to = taken_before[flats[ends[series]]];
        references->mix[view].fraction = max_float(((float)(frame - from) + 0.5F) / (float)(to - from), 0);
    }
    return true;
}

bool references_choose(const Settings *settings, const Scan *scan, const Selection *selection, Pool *pool,
                       References *references, Heap *heap, Error *error) {
    if (scan->values != VALUES_COUNTS) return true;
    const CorrectionSettings *given = &settings->correction;
    const bool uses_darks = isnan(given->dark_level);
    if (uses_darks && scan->frames[FRAMES_DARKS].count == 0 && !settings->input.darks.none)
        log_warning("%s has no darks, so the dark level is taken as zero; set input.darks, to none if that is right, "
                    "or correction.dark_level",
                    settings->input.path);
    references->flat_scale = scale_of(scan, FRAMES_FLATS, given->flat_scale, "correction.flat_scale");
    references->dark_scale = scale_of(scan, FRAMES_DARKS, given->dark_scale, "correction.dark_scale");
    Levels levels[FRAME_KINDS] = {0}, *flats = &levels[FRAMES_FLATS], *darks = &levels[FRAMES_DARKS];
    for (FrameKind kind = 0; kind < FRAME_KINDS; kind++)
        if ((kind != FRAMES_DARKS || uses_darks) &&
            !measure_levels(scan, selection, kind, pool, &levels[kind], heap, error))
            return false;
    scale_darks(darks, references->dark_scale);
    if (!check_sign(settings->input.path, &levels[FRAMES_VIEWS], flats, error) ||
        !drop_false_frames(settings, scan, levels, references, heap, error))
        return false;
    references->flats = flats->frames;
    references->flat_count = flats->count;
    references->darks = darks->frames;
    references->dark_count = darks->count;
    return group_series(settings->correction.flat_method, scan, selection, references, heap, error);
}

bool measure_view_level(const Scan *scan, const Selection *selection, Pool *pool, float *level, Error *error) {
    Heap heap = {0};
    Levels views;
    const bool ok = measure_levels(scan, selection, FRAMES_VIEWS, pool, &views, &heap, error);
    if (ok) *level = usual_level(&views, -INFINITY, INFINITY);
    heap_free(&heap);
    return ok;
}
