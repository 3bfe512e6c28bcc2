#include "analysis/exposure/saturation.h"

#include <math.h>

#include "base/order.h"

static const float LEAST_CLIPPED_SHARE = 0.05F, LEAST_CLIPPED_FLAT_SHARE = 0.02F;

static Peak reference_peak(const PixelGrid *grid, int reference) {
    float pixels[MOST_ROWS * MOST_COLUMNS];
    for (int row = 0; row < grid->rows; row++)
        reference_line(grid, reference, row, pixels + (ptrdiff_t)row * grid->columns);
    return find_peak(pixels, grid->rows * grid->columns);
}

/* Of the series that is clipped the most. */
static Peak flat_peak(const PixelGrid *grid) {
    Peak worst = {0};
    for (int series = 0; series < grid->input->references.series_count; series++) {
        const Peak peak = reference_peak(grid, 1 + series);
        if (peak.share > worst.share) worst = peak;
    }
    return worst;
}

static float median_of_sound(const ViewMeasure *views, int count, bool shares, float *scratch) {
    int sound = 0;
    for (int view = 0; view < count; view++)
        if (views[view].state == VIEW_SOUND)
            scratch[sound++] = shares ? views[view].peak.share : views[view].least_attenuation;
    return sound ? select_median(scratch, sound) : 0;
}

/* Pixels pile up at the largest value when they are clipped, but so does the open beam of a scan without noise. They
 * count as clipped if the value is a camera's full scale, if the references have noise, or if a whole view is blank
 * and brighter than the others. Where the flats are clipped, so is the open beam of every view: only views with much
 * more of it are marked. */
Clipping mark_saturated_views(const PixelGrid *grid, ViewMeasure *views, float *scratch) {
    const References *references = &grid->input->references;
    const int count = grid->input->selection.views;
    const Peak flat = references->flat_count ? flat_peak(grid) : (Peak){.value = NAN, .share = 1};
    const bool noisy = flat.share == 0 || (references->dark_count && reference_peak(grid, 0).share == 0);
    float ceiling = -INFINITY;
    for (int view = 0; view < count; view++) ceiling = max_float(ceiling, views[view].peak.value);
    const bool is_limit = noisy || (grid->input->scan->values == VALUES_COUNTS && is_full_scale(ceiling));

    Clipping clipping = {.views = NAN, .flats = NAN, .flat_share = flat.share};
    if (flat.share >= LEAST_CLIPPED_FLAT_SHARE && flat.value >= 0.9999F * ceiling &&
        (is_full_scale(flat.value) || (noisy && flat.value <= 1.0001F * ceiling)))
        clipping.flats = flat.value;
    const float usual_share = median_of_sound(views, count, true, scratch),
                usual_attenuation = median_of_sound(views, count, false, scratch),
                least_share = isnan(clipping.flats) ? LEAST_CLIPPED_SHARE : (1 + usual_share) / 2;
    for (ViewMeasure *view = views; view < views + count; view++) {
        const bool clipped = is_limit && view->peak.value == ceiling && view->peak.share > least_share,
                   blank = view->peak.share > 0.9F && view->least_attenuation < usual_attenuation - 0.1F;
        if (view->state != VIEW_SOUND || !(clipped || blank)) continue;
        view->state = VIEW_SATURATED;
        clipping.views = view->peak.value;
    }
    return clipping;
}
