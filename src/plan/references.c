/* Chooses the flats and darks, by the brightness of a few of their rows, and groups the flats into series. */
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/order.h"
#include "plan/parts.h"
#include "stages/frames.h"

enum { SAMPLED_ROWS = 5, SAMPLED_VIEWS = 9, FRAMES_PER_READ = 64 };

/* Per frame: the mean of the sampled rows, and the brightest of their borders. Values that are not finite are 0. */
typedef struct {
    int count;
    int *frames;
    float *means, *borders;
} Levels;

static void measure_frame(const void *pixels, PixelType type, int64_t first, int rows, int columns, float *line,
                          float *mean, float *border) {
    double sum = 0;
    for (int row = 0; row < rows; row++) {
        for (int column = 0; column < columns; column++) {
            const float value = pixel_value(pixels, type, first++);
            line[column] = isfinite(value) ? value : 0;
            sum += line[column];
        }
        *border = max_float(*border, brighter_border(line, columns, false));
    }
    *mean = (float)(sum / rows / columns);
}

/* Of all flats or darks, or of a few of the views in use. */
static bool measure_levels(const Plan *plan, FrameKind kind, Pool *pool, Levels *levels, Error *error) {
    const Scan *scan = plan->scan;
    const Selection *selection = &plan->selection;
    const FrameSet *set = &scan->frames[kind];
    int rows[SAMPLED_ROWS];
    const int row_count = min_int(SAMPLED_ROWS, scan->rows);
    for (int i = 0; i < row_count; i++) rows[i] = (2 * i + 1) * scan->rows / (2 * row_count);
    const int64_t frame_pixels = (int64_t)row_count * scan->columns;
    levels->count = kind == FRAMES_VIEWS ? min_int(selection->views, SAMPLED_VIEWS) : set->count;
    levels->frames = allocate(levels->count, sizeof(int), error);
    levels->means = allocate(levels->count, sizeof(float), error);
    levels->borders = allocate(levels->count, sizeof(float), error);
    void *pixels = allocate(FRAMES_PER_READ * frame_pixels, sizeof(float), error);
    float *line = allocate(scan->columns, sizeof(float), error);
    bool ok = levels->frames && levels->means && levels->borders && pixels && line;
    for (int i = 0; ok && i < levels->count; i++)
        levels->frames[i] = kind == FRAMES_VIEWS ? selection->frames[i * selection->views / levels->count] : i;
    for (int first = 0; ok && first < levels->count; first += FRAMES_PER_READ) {
        const ScanRead read = {
            kind, levels->frames + first, min_int(FRAMES_PER_READ, levels->count - first), rows, row_count, pixels};
        ok = scan_read(scan, &read, pool, error);
        for (int i = 0; ok && i < read.frame_count; i++)
            measure_frame(pixels, set->type, i * frame_pixels, row_count, scan->columns, line,
                          &levels->means[first + i], &levels->borders[first + i]);
    }
    free(pixels);
    free(line);
    return ok;
}

/* The upper median of the means within the bounds, or NAN if there are none. It spends `borders`. */
static float usual_level(const Levels *levels, float least, float most) {
    int count = 0;
    for (int i = 0; i < levels->count; i++)
        if (levels->means[i] >= least && levels->means[i] <= most) levels->borders[count++] = levels->means[i];
    return count ? select_rank(levels->borders, count, count / 2) : NAN;
}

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

/* The views say which flats are lit, however many were taken with the shutter closed. */
static float beam_level(const Levels *flats, const Levels *darks, float view_level) {
    const float unlit = usual_level(darks, -INFINITY, view_level), dark = isnan(unlit) ? 0 : unlit;
    const float lit = usual_level(flats, dark + 0.25F * (view_level - dark), INFINITY);
    return isnan(lit) ? usual_level(flats, -INFINITY, INFINITY) : lit;
}

/* The usual dark is the median of those that are not lit. A true dark is within a tenth of the signal of it and, if
 * the detector has an offset, has most of that. */
static void drop_false_darks(Levels *darks, float dimmest, float view_level, float beam) {
    const bool all_lit = dimmest > view_level && dimmest > 0.8F * beam && beam > view_level;
    const float usual = usual_level(darks, dimmest, max_float(dimmest, (dimmest + beam) / 2));
    const float slack = 0.1F * max_float(beam - usual, 0);
    keep_within(darks, usual - (usual > 0.01F * slack ? min_float(slack, 0.2F * usual) : slack),
                all_lit ? -INFINITY : usual + slack, "darks");
}

/* A flat has between half and twice the usual signal. */
static bool drop_strangers(Plan *plan, Levels *views, Levels *flats, Levels *darks, Error *error) {
    References *references = &plan->references;
    references->open_beam = select_median(views->borders, views->count);
    const float view_level = usual_level(views, -INFINITY, INFINITY);
    float dimmest = darks->count ? INFINITY : 0;
    for (int i = 0; i < darks->count; i++) dimmest = min_float(dimmest, darks->means[i]);
    const float beam = flats->count ? beam_level(flats, darks, view_level) : references->open_beam;
    drop_false_darks(darks, dimmest, view_level, beam);
    const float dark = darks->count ? usual_level(darks, -INFINITY, INFINITY) : 0;
    if (!(beam > dark))
        return FAIL(error, STATUS_INPUT,
                    "%s: the %s (mean %g) are not brighter than the darks (%g); check input.flats, input.darks and "
                    "input.values",
                    plan->settings.input.path, flats->count ? "flats" : "borders of the views", beam, dark);
    keep_within(flats, dark + 0.5F * (beam - dark), dark + 2 * (beam - dark), "flats");
    references->least_beam = 1e-3F * (beam - dark);
    return true;
}

/* The phase filters work on exp(-value), which must not be lost under the least transmission. */
static bool check_integrals(const Plan *plan, const Levels *views, Error *error) {
    const float level = usual_level(views, -INFINITY, INFINITY);
    if (fabsf(level) < -log(plan->settings.correction.min_transmission)) return true;
    return FAIL(error, STATUS_USAGE,
                "%s: line integrals of about %.3g are no attenuation, so Paganin and the unsharp mask cannot work on "
                "their transmission; "
                "rescale the data, or leave out the [phase] keys",
                plan->settings.input.path, level);
}

/* A series taken before view n has the time n - 1/2. Outside the first and last series the nearest one holds. */
static bool group_series(Plan *plan, Error *error) {
    References *references = &plan->references;
    FlatMethod *method = &plan->settings.correction.flat_method;
    const int *taken_before = plan->scan->views_before_flat, *flats = references->flats;
    references->series_ends = allocate(references->flat_count, sizeof(int), error);
    references->mix = allocate(plan->selection.views, sizeof(FlatMix), error);
    if (!references->series_ends || !references->mix) return false;
    const bool by_time = *method == FLAT_AUTO || *method == FLAT_INTERPOLATED;
    for (int i = 1; by_time && i < references->flat_count; i++)
        if (taken_before[flats[i]] != taken_before[flats[i - 1]])
            references->series_ends[references->series_count++] = i;
    references->series_ends[references->series_count++] = references->flat_count;
    references->median = *method == FLAT_MEDIAN;
    if (*method == FLAT_INTERPOLATED && references->series_count == 1)
        log_warning("the scan has no second series of flats to interpolate towards, so their mean is used");
    if (*method == FLAT_AUTO) *method = references->series_count > 1 ? FLAT_INTERPOLATED : FLAT_MEAN;

    int series = 0;
    for (int view = 0; view < plan->selection.views; view++) {
        const int frame = plan->selection.frames[view];
        const int *ends = references->series_ends;
        while (series + 1 < references->series_count && taken_before[flats[ends[series]]] <= frame) series++;
        references->mix[view].series = series;
        if (series + 1 == references->series_count) continue;
        const int from = taken_before[flats[ends[series] - 1]], to = taken_before[flats[ends[series]]];
        references->mix[view].fraction = max_float(((float)(frame - from) + 0.5F) / (float)(to - from), 0);
    }
    return true;
}

bool plan_references(Plan *plan, Pool *pool, Error *error) {
    const bool counts = plan->scan->values == VALUES_COUNTS;
    if (!counts && !(plan->scan->values == VALUES_LINE_INTEGRALS && filters_phase(&plan->settings))) return true;
    Levels levels[FRAME_KINDS] = {0};
    bool ok = true;
    for (FrameKind kind = 0; ok && kind < (counts ? FRAME_KINDS : 1); kind++)
        ok = measure_levels(plan, kind, pool, &levels[kind], error);
    ok =
        ok && (counts ? drop_strangers(plan, &levels[FRAMES_VIEWS], &levels[FRAMES_FLATS], &levels[FRAMES_DARKS], error)
                      : check_integrals(plan, &levels[FRAMES_VIEWS], error));
    plan->references.flats = levels[FRAMES_FLATS].frames;
    plan->references.flat_count = levels[FRAMES_FLATS].count;
    plan->references.darks = levels[FRAMES_DARKS].frames;
    plan->references.dark_count = levels[FRAMES_DARKS].count;
    free(levels[FRAMES_VIEWS].frames);
    for (FrameKind kind = 0; kind < FRAME_KINDS; kind++) {
        free(levels[kind].means);
        free(levels[kind].borders);
    }
    return ok && (!counts || group_series(plan, error));
}

NormaliseJob normalise_job(const Plan *plan, Extent extent, Planes raw, Planes references, Planes out) {
    const Scan *scan = plan->scan;
    return (NormaliseJob){.extent = extent,
                          .raw = raw,
                          .references = references,
                          .out = out,
                          .flat_mix = plan->references.mix,
                          .type = scan->frames[FRAMES_VIEWS].type,
                          .values = scan->values,
                          .to_line_integrals = true,
                          .min_transmission = (float)plan->settings.correction.min_transmission,
                          .least_beam = plan->references.least_beam,
                          .detector_rows = {0, scan->rows},
                          .detector_columns = scan->columns,
                          .first_column = plan->selection.first_column};
}
