#include "input/flat_shadows.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/findings.h"
#include "base/order.h"

enum { MOST_PATCHES = LEVEL_ROWS * LEVEL_PATCHES_PER_ROW, LISTED_FLATS = 8 };

/* The least depth of a shadow, as attenuation. Between series, the beam has had time to change its shape. */
static const float DEPTH_IN_SERIES = 0.06F, DEPTH_IN_SCAN = 0.3F;

/* A flat's attenuation relative to the usual flat. */
typedef struct {
    float least, most, mean;
    float depth; /* the largest difference within a row; a beam that flickers or moves up and down makes none */
} Deviation;

typedef struct {
    const Levels *flats, *views;
    float dark, beam;
    int count;
    int *members;              /* the flats that are being compared */
    float usual[MOST_PATCHES]; /* their signal */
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
        lit += signal_of(comparison, flat, patch) > 0.1F * beam;
    return lit >= 2 && comparison->flats->means[flat] - comparison->dark <= 2 * beam;
}

/* The upper median of each patch, or NAN where there is too little beam to compare. */
static void find_usual_flat(Comparison *comparison) {
    float *values = comparison->flats->scratch, *usual = comparison->usual;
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

static float attenuation_of(const Comparison *comparison, const Levels *frames, int frame, int patch) {
    const float signal = frames->patches[(int64_t)frame * frames->rows * frames->patches_per_row + patch];
    const float ratio = (signal - comparison->dark) / comparison->usual[patch];
    return isnan(ratio) ? NAN : -logf(max_float(ratio, 0.01F));
}

/* The median of each three patches leaves out zingers. */
static Deviation deviation_of(const Comparison *comparison, int flat) {
    const int per_row = comparison->flats->patches_per_row;
    Deviation deviation = {0};
    int patches = 0;
    for (int row = 0; row < comparison->flats->rows; row++) {
        float values[LEVEL_PATCHES_PER_ROW], least = INFINITY, most = -INFINITY;
        int count = 0;
        for (int patch = row * per_row; patch < (row + 1) * per_row; patch++) {
            values[count] = attenuation_of(comparison, comparison->flats, flat, patch);
            count += isfinite(values[count]) != 0;
        }
        for (int i = 0; i + 2 < count; i++, patches++) {
            const float value = select_median((float[]){values[i], values[i + 1], values[i + 2]}, 3);
            least = min_float(least, value);
            most = max_float(most, value);
            deviation.mean += value;
        }
        deviation.least = min_float(deviation.least, least);
        deviation.most = max_float(deviation.most, most);
        deviation.depth = max_float(deviation.depth, most - least);
    }
    deviation.mean /= (float)max_int(patches, 1);
    return deviation;
}

/* Whether the flat is far more like one of the views than like the usual flat. */
static bool resembles_a_view(const Comparison *comparison, int flat) {
    for (int view = 0; view < comparison->views->count; view++) {
        float from_usual = 0, from_view = 0;
        for (int patch = 0; patch < comparison->flats->rows * comparison->flats->patches_per_row; patch++) {
            const float own = attenuation_of(comparison, comparison->flats, flat, patch),
                        difference = own - attenuation_of(comparison, comparison->views, view, patch);
            if (!isfinite(difference)) continue;
            from_usual += own * own;
            from_view += difference * difference;
        }
        if (from_view < 0.15F * from_usual) return true;
    }
    return false;
}

/* How much the flats differ among themselves: the lower medians. Of two or three, one may be the usual flat itself and
 * tell nothing, so the noise of a pixel and a flicker of 3% are assumed. */
static Deviation usual_deviation(const Comparison *comparison) {
    const int count = comparison->count;
    float *values = comparison->flats->scratch;
    Deviation usual = {0};
    if (count < 4)
        usual =
            (Deviation){.mean = 0.03F, .depth = comparison->flats->noise / (comparison->beam - comparison->dark) / 2};
    for (int i = 0; i < count; i++) values[i] = comparison->deviations[i].depth;
    usual.depth = max_float(usual.depth, select_rank(values, count, (count - 1) / 2));
    for (int i = 0; i < count; i++) values[i] = fabsf(comparison->deviations[i].mean);
    usual.mean = max_float(usual.mean, select_rank(values, count, count < 4 ? 0 : count / 2));
    return usual;
}

/* A shadow is far deeper than the differences among the other flats, and only darkens; a beam that moves also
 * brightens. That of a faint or wide sample has little depth, and is known by its likeness to a view. */
static void compare(Comparison *comparison, Span numbers, bool one_series) {
    comparison->count = 0;
    for (int flat = numbers.first; flat < numbers.end; flat++)
        if (!comparison->shadowed[flat] && is_lit(comparison, flat)) comparison->members[comparison->count++] = flat;
    if (comparison->count < 2) return;
    find_usual_flat(comparison);
    for (int i = 0; i < comparison->count; i++)
        comparison->deviations[i] = deviation_of(comparison, comparison->members[i]);
    const Deviation usual = usual_deviation(comparison);
    for (int i = 0; i < comparison->count; i++) {
        const Deviation own = comparison->deviations[i];
        const bool deep = own.depth > max_float(one_series ? DEPTH_IN_SERIES : DEPTH_IN_SCAN, 5 * usual.depth),
                   dim = one_series && own.mean > max_float(0.04F, 8 * usual.mean);
        comparison->shadowed[comparison->members[i]] =
            (deep && own.most > -4 * own.least) || (dim && resembles_a_view(comparison, comparison->members[i]));
        if (deep && own.depth > DEPTH_IN_SCAN && -own.least > 4 * own.most) comparison->in_most = true;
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

bool find_shadowed_flats(const Settings *settings, const Scan *scan, const Levels *levels, float dark, float beam,
                         bool *shadowed, Error *error) {
    const Levels *flats = &levels[FRAMES_FLATS];
    Heap heap = {0};
    Comparison comparison = {.flats = flats,
                             .views = &levels[FRAMES_VIEWS],
                             .dark = dark,
                             .beam = beam,
                             .members = heap_allocate(&heap, flats->count, sizeof(int), error),
                             .deviations = heap_allocate(&heap, flats->count, sizeof(Deviation), error),
                             .shadowed = shadowed};
    const bool ok = comparison.members && comparison.deviations;
    for (int first = 0, end = 1; ok && first < flats->count; first = end++) {
        while (end < flats->count && scan->views_before_flat[end] == scan->views_before_flat[first]) end++;
        compare(&comparison, (Span){first, end}, true);
    }
    if (ok) compare(&comparison, (Span){0, flats->count}, false);
    heap_free(&heap);
    report_shadowed(shadowed, flats->count);
    if (comparison.in_most && settings->input.checks)
        finding_report((Finding){.code = FINDING_FLATS_NOT_EMPTY},
                       "most flats have a shadow that a few lack, as of the sample, which leaves rings and lowers the "
                       "volume's values; name the empty ones with input.flats");
    return ok;
}
