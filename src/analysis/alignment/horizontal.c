#include "analysis/alignment/horizontal.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/alignment/agreement.h"
#include "analysis/geometry/least_squares.h"
#include "base/log.h"

/* Slow shifts settle only where the sample's details are hardly finer than the sample. */
enum { LEAST_COLUMNS = 12, LEAST_WINDOWED_COLUMNS = 24, MOST_LEVELS = 8, SMOOTHING_REACH = 2 };

/* The field's diameter over the detector's reach, where the sample is cut off on both sides. */
static const double WIDE_FIELD = 1.7;

/* Such a sample gets only the finest levels. On coarse ones, its views run after features that pass through the field.
 */
enum { WIDE_LEVELS = 2 };

/* The least significance() that counts: when two parts of the detector check each other, and for a single band. */
static const double SIGNIFICANT_CHECKED = 2, SIGNIFICANT_ALONE = 9;

/* A level of a Gaussian pyramid. Its column i is column `first` + i `spacing` of the geometry. */
typedef struct {
    float *values;
    int columns;
    double first, spacing;
} Level;

typedef struct {
    Level from, to;
    const Bands *bands;
} Smoothing;

/* The binomial filter of five taps, which is nearly a Gaussian of one pixel, on every pixel or every second one. */
static bool smooth_band(void *context, int band, int thread, Error *error) {
    (void)thread;
    const Smoothing *job = context;
    const int columns = job->to.columns, views = job->bands->geometry->views, last = job->from.columns - 1;
    const int stride = (int)(job->to.spacing / job->from.spacing),
              start = (int)((job->to.first - job->from.first) / job->from.spacing) - SMOOTHING_REACH * stride;
    float *padded = allocate(columns + 2 * SMOOTHING_REACH, sizeof *padded, error);
    if (!padded) return false;
    for (int64_t line = (int64_t)band * views; line < (int64_t)(band + 1) * views; line++) {
        const float *in = job->from.values + line * job->from.columns;
        float *out = job->to.values + line * columns;
        for (int i = 0; i < columns + 2 * SMOOTHING_REACH; i++) {
            const int at = start + stride * i;
            const bool is_air = (at < 0 && !job->bands->cut[0]) || (at > last && !job->bands->cut[1]);
            padded[i] = is_air ? 0 : in[clamp_int(at, 0, last)];
        }
        for (int i = 0; i < columns; i++)
            out[i] = (padded[i] + padded[i + 4] + 4 * (padded[i + 1] + padded[i + 3]) + 6 * padded[i + 2]) / 16;
    }
    free(padded);
    return true;
}

/* Returns the number of levels, or 0 after a failure. Coarser ones reach further into the air, to hold all of the blur.
 */
static int make_pyramid(const Bands *bands, Pool *pool, Level *levels, Heap *heap, Error *error) {
    Level next = {.values = bands->values,
                  .columns = bands->columns,
                  .first = (bands->binning - 1) / 2.0,
                  .spacing = bands->binning};
    Smoothing job = {.from = next, .bands = bands};
    const int views = bands->geometry->views, before = bands->cut[0] ? 0 : SMOOTHING_REACH,
              after = bands->cut[1] ? 0 : SMOOTHING_REACH;
    const int least = bands->cut[0] || bands->cut[1] ? LEAST_WINDOWED_COLUMNS : LEAST_COLUMNS;
    for (int count = 1;; count++) {
        job.to = levels[count - 1] = next;
        if (!pool_run(pool, bands->count, smooth_band, &job, error)) return 0;
        job.from = next;
        if (bands->columns >> count < least || (bands->cut[0] && bands->cut[1] && count == WIDE_LEVELS)) return count;
        next.columns = before + divide_up(next.columns, 2) + after;
        next.spacing *= 2;
        next.first -= before * next.spacing;
        next.values = heap_allocate(heap, (int64_t)bands->count * views * next.columns, sizeof(float), error);
        if (!next.values) return 0;
    }
}

/* A part in cos or sin only moves the sample, and a constant is the centre, which this returns. */
static double remove_rigid_part(const Geometry *geometry, double *shifts) {
    LeastSquares system = {.unknowns = 3};
    double parts[MOST_UNKNOWNS] = {0};
    for (int view = 0; view < geometry->views; view++)
        least_squares_add(&system, (double[]){1, cos(geometry->angles[view]), sin(geometry->angles[view])},
                          shifts[view]);
    least_squares_solve(&system, system.right, parts);
    for (int view = 0; view < geometry->views; view++)
        shifts[view] -= parts[0] + parts[1] * cos(geometry->angles[view]) + parts[2] * sin(geometry->angles[view]);
    return parts[0];
}

/* The share by which the misfit fell, over the share that fitting one number to a view's noise takes off it. After the
 * smoothing, one column in four holds independent noise, and the slices take up about half of that. */
static double significance(const MatchingInput *input, const Matching *held, const Matching *moved) {
    double weights[MOST_BANDS], before = 0, after = 0;
    weigh_bands(moved->misfits, input->bands, weights);
    for (int band = 0; band < input->bands; band++) {
        before += weights[band] * held->misfits[band];
        after += weights[band] * moved->misfits[band];
    }
    const double result = (before / after - 1) * input->bands * input->columns / (8 * matching_parts(input));
    log_verbose("shifts lower the misfit of %d bands by a factor of %.3f: significance %.1f", input->bands,
                before / after, result);
    return held->converged && moved->converged ? result : 0;
}

/* In the geometry's columns. Each part has an axis of its own. */
typedef struct {
    double centers[MATCHED_PARTS];
    double *shifts, *unshifted; /* [part][view]; the second is scratch */
    double significance;
} Fit;

static bool match_level(const Bands *bands, const Level *level, bool judges, MatchingDevice on, Fit *fit,
                        Error *error) {
    const Geometry *geometry = bands->geometry;
    const int views = geometry->views;
    for (int i = 0; i < MATCHED_PARTS * views; i++) {
        fit->unshifted[i] = (geometry->centers[0] - level->first) / level->spacing;
        fit->shifts[i] = (fit->centers[i / views] + fit->shifts[i] - level->first) / level->spacing;
    }
    const double center = fmin(fmax(fit->unshifted[0], 0), level->columns),
                 reach = fmax(center, level->columns - center);
    const MatchingInput input = {.geometry = geometry,
                                 .sinograms = level->values,
                                 .bands = bands->count,
                                 .split = bands->split,
                                 .columns = level->columns,
                                 .cut = {bands->cut[0], bands->cut[1]},
                                 .field_size = (int)(2 * reach * (bands->cut[0] && bands->cut[1] ? WIDE_FIELD : 1))};
    Matching held = {.centers = fit->unshifted}, moved = {.centers = fit->shifts};
    if (!match_projections(&input, on, judges ? &held : NULL, &moved, error)) return false;
    for (int i = 0; i < MATCHED_PARTS * views; i++) fit->shifts[i] = level->first + fit->shifts[i] * level->spacing;
    for (int part = 0; part < MATCHED_PARTS; part++)
        fit->centers[part] = remove_rigid_part(geometry, fit->shifts + (int64_t)part * views);
    if (judges) fit->significance = significance(&input, &held, &moved);
    return true;
}

/* Slow shifts of a sample that is wider than the field cannot be told from what lies outside it. Without a second band
 * to check them, shifts are trusted only if every view shows the whole sample. */
static bool join_parts(const Bands *bands, const Fit *fit, double *shifts, Error *error) {
    const int views = bands->geometry->views;
    const bool checked = bands->count > 1, enclosed = !bands->cut[0] || !bands->cut[1];
    if (!(checked ? fit->significance > SIGNIFICANT_CHECKED
                  : !bands->cut[0] && !bands->cut[1] && fit->significance > SIGNIFICANT_ALONE))
        return true;
    const TwoMeasures measures = {
        .views = views, .parts = {fit->shifts, fit->shifts + (checked ? views : 0)}, .only_jitter = !enclosed};
    for (int view = 0; view < views; view++) shifts[view] = (measures.parts[0][view] + measures.parts[1][view]) / 2;
    if (!keep_agreed(&measures, shifts, error)) return false;
    remove_rigid_part(bands->geometry, shifts);
    return true;
}

bool measure_horizontal_shifts(Bands *bands, MatchingDevice on, double *shifts, Error *error) {
    const int views = bands->geometry->views;
    const double center = bands->geometry->centers[0];
    bands_choose(bands);
    log_verbose("matching %d bands of %d columns, in which the sample is cut off on %d sides, from centre %.1f",
                bands->count, bands->columns, bands->cut[0] + bands->cut[1], center);
    Heap heap = {0};
    Level levels[MOST_LEVELS];
    Fit fit = {.centers = {center, center},
               .shifts = heap_allocate(&heap, (int64_t)MATCHED_PARTS * views, sizeof(double), error),
               .unshifted = heap_allocate(&heap, (int64_t)MATCHED_PARTS * views, sizeof(double), error)};
    const int count = fit.shifts && fit.unshifted ? make_pyramid(bands, on.device->pool, levels, &heap, error) : 0;
    bool ok = count > 0;
    for (int i = count - 1; ok && i >= 0; i--) ok = match_level(bands, &levels[i], i == 0, on, &fit, error);
    memset(shifts, 0, (size_t)views * sizeof *shifts);
    ok = ok && join_parts(bands, &fit, shifts, error);
    heap_free(&heap);
    return ok;
}
