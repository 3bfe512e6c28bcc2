#include "input/flat_shadows.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/findings.h"
#include "base/order.h"

enum { MOST_PATCHES = LEVEL_ROWS * LEVEL_PATCHES_PER_ROW, LISTED_FLATS = 8 };

/* The least depth of a shadow, as attenuation. Between series, the beam has had time to change its shape. */
static const float DEPTH_IN_SERIES = 0.06F, DEPTH_IN_SCAN = 0.3F;

/* A flat's attenuation relative to the usual flat. Each row's extreme patches are ignored, for they may hold zingers.
 */
typedef struct {
    float least, most;
    float depth; /* the largest difference within a row; a beam that flickers or moves up and down makes none */
} Deviation;

typedef struct {
    const Levels *flats;
    float dark, beam;
    int count;
    int *members; /* the flats that are being compared */
    Deviation *deviations;
    bool *shadowed;
    bool in_most; /* a few flats lack a shadow that the others have */
} Comparison;

static float signal_of(const Comparison *comparison, int flat, int patch) {
    const Levels *flats = comparison->flats;
    return flats->patches[(int64_t)flat * flats->rows * flats->patches_per_row + patch] - comparison->dark;
}

/* Flats that are dark or far too bright throughout are left out for that reason. */
static bool is_lit(const Comparison *comparison, int flat) {
    const float beam = comparison->beam - comparison->dark;
    int lit = 0;
    for (int patch = 0; patch < comparison->flats->rows * comparison->flats->patches_per_row; patch++)
        lit += signal_of(comparison, flat, patch) > 0.5F * beam;
    return lit >= 2 && comparison->flats->means[flat] - comparison->dark <= 2 * beam;
}

/* The upper median of each patch, or NAN where there is too little beam to compare. */
static void usual_flat(const Comparison *comparison, float *usual) {
    float *values = comparison->flats->scratch;
    for (int patch = 0; patch < comparison->flats->rows * comparison->flats->patches_per_row; patch++) {
        int count = 0;
        for (int i = 0; i < comparison->count; i++) {
            values[count] = signal_of(comparison, comparison->members[i], patch);
            count += isfinite(values[count]) != 0;
        }
        usual[patch] = count ? select_rank(values, count, count / 2) : NAN;
        if (usual[patch] < 0.2F * (comparison->beam - comparison->dark)) usual[patch] = NAN;
    }
}

static Deviation deviation_of(const Comparison *comparison, int flat, const float *usual) {
    const int per_row = comparison->flats->patches_per_row;
    Deviation deviation = {0};
    for (int row = 0; row < comparison->flats->rows; row++) {
        float values[LEVEL_PATCHES_PER_ROW];
        int count = 0;
        for (int patch = row * per_row; patch < (row + 1) * per_row; patch++) {
            const float ratio = signal_of(comparison, flat, patch) / usual[patch];
            if (isfinite(ratio)) values[count++] = -logf(max_float(ratio, 0.01F));
        }
        if (count < 4) continue;
        const float least = select_rank(values, count, 1), most = select_rank(values, count, count - 2);
        deviation.least = min_float(deviation.least, least);
        deviation.most = max_float(deviation.most, most);
        deviation.depth = max_float(deviation.depth, most - least);
    }
    return deviation;
}

/* A shadow is far deeper than the differences among the other flats, and only darkens; a beam that moves also
 * brightens. Flats that lack the others' shadow are only brighter. */
static void compare(Comparison *comparison, Span numbers, float least_depth) {
    comparison->count = 0;
    for (int flat = numbers.first; flat < numbers.end; flat++)
        if (!comparison->shadowed[flat] && is_lit(comparison, flat)) comparison->members[comparison->count++] = flat;
    const int count = comparison->count;
    if (count < 2) return;
    float usual[MOST_PATCHES], *depths = comparison->flats->scratch;
    usual_flat(comparison, usual);
    for (int i = 0; i < count; i++) {
        comparison->deviations[i] = deviation_of(comparison, comparison->members[i], usual);
        depths[i] = comparison->deviations[i].depth;
    }
    /* Of two or three flats, one may be the usual flat itself and tell nothing of the noise. */
    const float noise =
        max_float(select_rank(depths, count, (count - 1) / 2),
                  comparison->flats->noise / (comparison->beam - comparison->dark) / (float)(count < 4 ? 2 : 8));
    for (int i = 0; i < count; i++) {
        const Deviation deviation = comparison->deviations[i];
        if (deviation.depth < max_float(least_depth, 5 * noise)) continue;
        comparison->shadowed[comparison->members[i]] = deviation.most > -4 * deviation.least;
        if (deviation.depth > DEPTH_IN_SCAN && -deviation.least > 4 * deviation.most) comparison->in_most = true;
    }
}

static void report_shadowed(const bool *shadowed, int flats) {
    char listed[128] = "";
    int count = 0;
    for (int flat = 0; flat < flats; flat++) {
        const size_t length = strlen(listed);
        if (shadowed[flat] && count++ < LISTED_FLATS)
            snprintf(listed + length, sizeof listed - length, "%s%d", length ? ", " : "", flat);
    }
    if (count)
        finding_report((Finding){.code = FINDING_FLATS_NOT_EMPTY},
                       "%d of the %d flats (numbers %s%s) are left out, because they have a shadow that the others "
                       "lack, as of the sample, which would leave rings and lower the volume's values; to use other "
                       "flats, set input.flats",
                       count, flats, listed, count > LISTED_FLATS ? ", ..." : "");
}

bool find_shadowed_flats(const Settings *settings, const Scan *scan, const Levels *flats, float dark, float beam,
                         bool *shadowed, Error *error) {
    Heap heap = {0};
    Comparison comparison = {.flats = flats,
                             .dark = dark,
                             .beam = beam,
                             .members = heap_allocate(&heap, flats->count, sizeof(int), error),
                             .deviations = heap_allocate(&heap, flats->count, sizeof(Deviation), error),
                             .shadowed = shadowed};
    const bool ok = comparison.members && comparison.deviations;
    for (int first = 0, end = 1; ok && first < flats->count; first = end++) {
        while (end < flats->count && scan->views_before_flat[end] == scan->views_before_flat[first]) end++;
        compare(&comparison, (Span){first, end}, DEPTH_IN_SERIES);
    }
    if (ok) compare(&comparison, (Span){0, flats->count}, DEPTH_IN_SCAN);
    heap_free(&heap);
    report_shadowed(shadowed, flats->count);
    if (comparison.in_most && settings->input.checks)
        finding_report((Finding){.code = FINDING_FLATS_NOT_EMPTY},
                       "most flats have a shadow that a few lack, as of the sample, which leaves rings and lowers the "
                       "volume's values; name the empty ones with input.flats");
    return ok;
}
