#include "analysis/exposure/views.h"

#include <math.h>
#include <xxhash.h>

#include "analysis/lanes.h"

typedef struct {
    const PixelGrid *grid;
    ViewMeasure *views;
} Measurement;

/* Patches that are all but opaque are limited, so that their noise does not rule the mean. */
static void summarise_patches(const Patch *patches, int count, bool integrals, ViewMeasure *measure) {
    float attenuations[MOST_PATCHES];
    double level = 0, sum = 0;
    int usable = 0;
    for (int i = 0; i < count; i++) {
        if (isnan(patches[i].attenuation)) continue;
        attenuations[usable++] = patches[i].attenuation;
        level += integrals ? -patches[i].value : (patches[i].value - patches[i].dark) / patches[i].beam;
    }
    measure->least_attenuation = usable ? quantile(attenuations, usable, 0.05F) : NAN;
    for (int i = 0; i < usable; i++) sum += min_float(attenuations[i], measure->least_attenuation + 4);
    measure->mean_attenuation = usable ? (float)(sum / usable) : NAN;
    measure->level = usable ? (float)(level / usable) : 0;
}

ALSO_FOR_AVX2 static bool measure_view(void *context, int view, int thread, Error *error) {
    (void)thread, (void)error;
    const Measurement *measurement = context;
    const PixelGrid *grid = measurement->grid;
    const Scan *scan = grid->input->scan;
    float pixels[MOST_ROWS * MOST_COLUMNS], before[MOST_COLUMNS];
    Patch patches[MOST_PATCHES] = {0};
    int changed = 0, usable = 0;
    for (int row = 0; row < grid->rows; row++) {
        float *line = pixels + (ptrdiff_t)row * grid->columns;
        view_line(grid, view, row, line);
        view_line(grid, max_int(view - 1, 0), row, before);
        patches_of_line(grid, view, row, line, patches + (ptrdiff_t)row * grid->patches_per_row);
        for (int column = 0; column < grid->columns; column++) {
            usable += !isnan(line[column]);
            changed += fabsf(line[column] - before[column]) > 1e-6F * fabsf(line[column]);
        }
    }
    const int64_t bytes = (int64_t)grid->block->count * scan->columns * pixel_bytes(scan->frames[FRAMES_VIEWS].type);
    ViewMeasure *measure = &measurement->views[view];
    *measure = (ViewMeasure){.peak = find_peak(pixels, grid->rows * grid->columns),
                             .changed_share = (float)changed / (float)max_int(usable, 1),
                             .hash = XXH3_64bits((const char *)grid->block->views + view * bytes, (size_t)bytes)};
    summarise_patches(patches, grid->rows * grid->patches_per_row, scan->values == VALUES_LINE_INTEGRALS, measure);
    if (isnan(measure->mean_attenuation)) measure->state = VIEW_WITHOUT_BEAM;
    return true;
}

bool measure_views(const PixelGrid *grid, ViewMeasure *views, Error *error) {
    Measurement measurement = {grid, views};
    return pool_run_batched(grid->input->pool, grid->input->selection.views, measure_view, &measurement, error);
}

float sound_quantile(const ViewMeasure *views, int count, float (*property)(const ViewMeasure *), float share,
                     float *scratch) {
    int sound = 0;
    for (int view = 0; view < count; view++)
        if (views[view].state == VIEW_SOUND) scratch[sound++] = property(&views[view]);
    return sound ? quantile(scratch, sound, share) : 0;
}
