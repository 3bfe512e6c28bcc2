#include "analysis/exposure/flats.h"

#include <math.h>

#include "base/order.h"

/* One row of the chosen views, in the patches that all of them can use. */
typedef struct {
    int views, patches;
    float (*attenuation)[MOST_PATCHES_PER_ROW]; /* per view */
    float profile[MOST_PATCHES_PER_ROW];        /* the median attenuation over the views */
    float shade[MOST_PATCHES_PER_ROW];          /* the flat's attenuation, from its brightest patch */
    int border, inward;                         /* the end that is more likely open beam, and the step away from it */
} Row;

/* Sums over the rows, for one view. "Darker" and "brighter" compare the patches with the border. */
typedef struct {
    float darker, brighter, attenuation;
    int uncovered; /* patches that are much brighter than open beam, where the flat is darker by as much */
} Contrast;

typedef struct {
    int rows, patches;
    Row row[MOST_ROWS];
    int views, flats;
    bool laminography;
    Contrast *contrasts;
    float *scratch;
} Comparison;

enum { LEAST_PATCHES = 6 };

/* The open border is the brighter in the views, unless the flat differs about as much between the two. Of two that are
 * alike, it is the one that stays bright further in. */
static void choose_border(Row *row) {
    const int last = row->patches - 1;
    const float in_flat = row->shade[last] - row->shade[0], in_views = row->profile[last] - row->profile[0];
    float preference = fabsf(in_flat) > 0.7F * fabsf(in_views) ? in_flat : in_views;
    if (fabsf(in_views) < 0.05F) preference = row->profile[last - 2] - row->profile[2];
    row->border = preference >= 0 ? 0 : last;
    row->inward = row->border ? -1 : 1;
}

static void read_row(const PixelGrid *grid, const int *chosen, int index, Row *row, float *scratch) {
    float line[MOST_COLUMNS], beams[MOST_PATCHES_PER_ROW] = {0};
    Patch patches[MOST_PATCHES_PER_ROW];
    for (int view = 0; view < row->views; view++) {
        view_line(grid, chosen[view], index, line);
        patches_of_line(grid, chosen[view], index, line, patches);
        for (int i = 0; i < grid->patches_per_row; i++) {
            row->attenuation[view][i] = patches[i].attenuation;
            beams[i] += isnan(patches[i].attenuation) ? NAN : patches[i].beam;
        }
    }
    float most_beam = 0;
    for (int i = 0; i < grid->patches_per_row; i++) most_beam = fmaxf(most_beam, beams[i]);
    row->patches = 0;
    for (int i = 0; i < grid->patches_per_row; i++) {
        if (isnan(beams[i])) continue;
        for (int view = 0; view < row->views; view++)
            scratch[view] = row->attenuation[view][row->patches] = row->attenuation[view][i];
        row->profile[row->patches] = select_median(scratch, row->views);
        row->shade[row->patches++] = logf(most_beam / beams[i]);
    }
    if (row->patches >= LEAST_PATCHES) choose_border(row);
}

static void add_contrasts(const Row *row, Contrast *contrasts) {
    for (int view = 0; view < row->views; view++) {
        const float *attenuation = row->attenuation[view], border = attenuation[row->border];
        for (int i = 0; i < row->patches; i++) {
            const float excess = min_float(border, 0) - attenuation[i];
            contrasts[view].darker += max_float(attenuation[i] - border, 0);
            contrasts[view].brighter += max_float(border - attenuation[i], 0);
            contrasts[view].attenuation += attenuation[i];
            contrasts[view].uncovered += excess > 0.25F && row->shade[i] > 0.7F * excess;
        }
    }
}

/* Where the sample was in the flats and is not in a view, the view is brighter than open beam. */
static bool views_uncover_a_shadow(const Comparison *comparison) {
    int views = 0;
    for (int view = 0; view < comparison->views; view++)
        views += comparison->contrasts[view].uncovered >= max_int(2, comparison->patches / 40);
    return views > comparison->views / 4;
}

static Contrast mean_contrast(const Comparison *comparison) {
    Contrast mean = {0};
    for (int view = 0; view < comparison->views; view++) {
        mean.darker += comparison->contrasts[view].darker / (float)comparison->views;
        mean.brighter += comparison->contrasts[view].brighter / (float)comparison->views;
    }
    return mean;
}

/* The view at the angle of flats with the sample is blank, as the others are not. In laminography, the rows see
 * more of the sample in some views than in others anyway. */
static bool a_view_equals_the_flats(const Comparison *comparison, Contrast mean) {
    const float usual = mean.darker + mean.brighter, patches = (float)comparison->patches;
    const float blank = (comparison->laminography ? 0.2F : 0.5F) * usual;
    for (const Contrast *view = comparison->contrasts; view < comparison->contrasts + comparison->views; view++)
        if (view->darker + view->brighter < blank && fabsf(view->attenuation) < 0.1F * patches)
            return usual > 0.005F * patches;
    return false;
}

/* A beam's profile bulges, so a flat that sags between two brighter places is shaded there. This sums the sag. */
static float shadow_in_flat(const Row *row) {
    float sum = 0;
    for (int i = 1; i + 1 < row->patches; i++) {
        float sag = 0;
        for (int left = 0; left < i; left++)
            for (int right = i + 1; right < row->patches; right++) {
                const float slope = (row->shade[right] - row->shade[left]) / (float)(right - left);
                sag = max_float(sag, row->shade[i] - row->shade[left] - slope * (float)(i - left));
            }
        sum += sag;
    }
    return sum;
}

/* Flats with the sample cancel its mass: the views absorb little of what the flats' shadow would, and are as much
 * brighter than open beam as they are darker. In a half acquisition the shadow reaches one border, so that only the
 * sample's edge sags. */
static bool flats_hold_sample(const Comparison *comparison) {
    const Contrast mean = mean_contrast(comparison);
    const float patches = (float)comparison->patches, absorbed = fabsf(mean.darker - mean.brighter);
    float sag = 0, shade = 0, profile = 0;
    for (const Row *row = comparison->row; row < comparison->row + comparison->rows; row++) {
        sag += shadow_in_flat(row);
        for (int i = 0; i < row->patches; i++) {
            shade += row->shade[i];
            profile += fabsf(row->profile[i] - row->profile[row->border]);
        }
    }
    if (views_uncover_a_shadow(comparison)) return true;
    if (sag > 0.12F * patches && absorbed < 0.1F * sag && profile < 0.4F * sag) return true;
    return a_view_equals_the_flats(comparison, mean) &&
           (mean.brighter > 0.6F * mean.darker ||
            (sag > 0.04F * patches && shade > 0.25F * patches && absorbed < 0.5F * shade));
}

/* Of the rows whose border is about the brightest: others may be covered by the stage. */
static bool is_open_row(const Comparison *comparison, const Row *row) {
    for (const Row *other = comparison->row; other < comparison->row + comparison->rows; other++)
        if (other->profile[other->border] < row->profile[row->border] - 0.3F) return false;
    return true;
}

/* The standard deviation of a patch at the border, from the differences between views. */
static float border_noise(const Row *row, float *scratch) {
    const int inner = row->border + row->inward;
    for (int view = 1; view < row->views; view++) {
        const float *now = row->attenuation[view], *before = row->attenuation[view - 1];
        scratch[view - 1] = fabsf(now[row->border] - now[inner] - before[row->border] + before[inner]);
    }
    return row->views > 1 ? 1.4826F * select_median(scratch, row->views - 1) / 2 : 0;
}

/* The largest rise over two patches, going inward, that starts from about the border's level and makes a fifth of
 * the row's range; or 0. */
static float sample_edge(const Row *row) {
    const float *profile = row->profile + row->border;
    float edge = 0, depth = 0;
    for (int i = 0; i < row->patches; i++) depth = max_float(depth, row->profile[i] - profile[0]);
    for (ptrdiff_t i = 1; i + 2 < row->patches && profile[i * row->inward] < profile[0] + 0.15F; i++) {
        const float start = profile[i * row->inward], rise = profile[(i + 2) * row->inward] - start;
        if (start - profile[0] < 0.15F * rise) edge = max_float(edge, rise);
    }
    return edge > 0.2F * depth ? edge : 0;
}

/* Open beam is level up to the sample's edge, whereas a sample that fills the field gets thicker from the border on.
 * The rise that is left after the median over the views has the noise of the flats. */
static bool borders_are_open_beam(const Comparison *comparison) {
    float level = 0, rise = 0, variance = 0, edge = 0, rows = 0;
    for (const Row *row = comparison->row; row < comparison->row + comparison->rows; row++) {
        if (!is_open_row(comparison, row)) continue;
        const float border = row->profile[row->border], noise = border_noise(row, comparison->scratch);
        edge = max_float(edge, sample_edge(row));
        rise += row->profile[row->border + row->inward] - border;
        variance += 2 * noise * noise * (expf(-border) / (float)comparison->flats + 1.6F / (float)row->views);
        level += border;
        rows++;
    }
    return edge > 0.1F * level / rows + 0.03F && rise < 0.1F * edge * rows &&
           rise < 0.003F * level + 3 * sqrtf(variance);
}

/* A beam may decay, so it is the views nearest to the flats that must differ from them, by 15%. A plate that fills
 * the field darkens it as evenly as a short exposure does. */
static float mismatched_open_beam(const Comparison *comparison) {
    float *borders = comparison->scratch, rows = 0;
    for (int view = 0; view < comparison->views; view++) borders[view] = 0;
    for (const Row *row = comparison->row; row < comparison->row + comparison->rows; row++) {
        if (!is_open_row(comparison, row)) continue;
        for (int view = 0; view < comparison->views; view++) borders[view] += row->attenuation[view][row->border];
        rows++;
    }
    const bool brighter = quantile(borders, comparison->views,
                                   0.95F)<-0.15F * rows, darker = quantile(borders, comparison->views, 0.05F)> 0.15F *
                          rows;
    const float open_beam = expf(-select_median(borders, comparison->views) / rows);
    return brighter || (darker && !comparison->laminography && borders_are_open_beam(comparison)) ? open_beam : NAN;
}

bool compare_flats(const PixelGrid *grid, const int *chosen, int count, FlatVerdict *verdict, Error *error) {
    Heap heap = {0};
    Comparison comparison = {.views = count,
                             .flats = grid->input->references.flat_count,
                             .laminography = grid->input->beam.lean != 0,
                             .contrasts = heap_allocate(&heap, count, sizeof(Contrast), error),
                             .scratch = heap_allocate(&heap, count, sizeof(float), error)};
    bool ok = comparison.contrasts && comparison.scratch;
    for (int index = 0; ok && index < grid->rows; index++) {
        Row *row = &comparison.row[comparison.rows];
        *row = (Row){.views = count, .attenuation = heap_allocate(&heap, count, sizeof *row->attenuation, error)};
        ok = row->attenuation != NULL;
        if (ok) read_row(grid, chosen, index, row, comparison.scratch);
        if (row->patches < LEAST_PATCHES) continue;
        add_contrasts(row, comparison.contrasts);
        comparison.patches += row->patches;
        comparison.rows++;
    }
    *verdict = (FlatVerdict){.open_beam = NAN};
    if (ok && comparison.rows) {
        verdict->hold_sample = flats_hold_sample(&comparison);
        verdict->open_beam = mismatched_open_beam(&comparison);
    }
    heap_free(&heap);
    return ok;
}
