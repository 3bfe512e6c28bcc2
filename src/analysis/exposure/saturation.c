#include "analysis/exposure/saturation.h"

#include <math.h>

static const float LEAST_CLIPPED_SHARE = 0.05F, LEAST_CLIPPED_FLAT_SHARE = 0.02F;

/* Returns how many usable pixels there are. */
static int read_reference(const PixelGrid *grid, int reference, float *pixels) {
    float line[MOST_COLUMNS];
    int count = 0;
    for (int row = 0; row < grid->rows; row++) {
        reference_line(grid, reference, row, line);
        for (int column = 0; column < grid->columns; column++)
            if (!isnan(line[column])) pixels[count++] = line[column];
    }
    return count;
}

/* Without noise, most pixels are equal. */
static bool has_noise(const PixelGrid *grid, int reference) {
    float pixels[MOST_ROWS * MOST_COLUMNS];
    const int count = read_reference(grid, reference, pixels);
    const float median = count ? quantile(pixels, count, 0.5F) : 0;
    int equal = 0;
    for (int i = 0; i < count; i++) equal += pixels[i] == median;
    return 2 * equal < count;
}

/* Of the series that is clipped the most. */
static Peak flat_peak(const PixelGrid *grid) {
    float pixels[MOST_ROWS * MOST_COLUMNS];
    Peak worst = {.value = NAN};
    for (int series = 0; series < grid->input->references.series_count; series++) {
        const Peak peak = find_peak(pixels, read_reference(grid, 1 + series, pixels));
        if (peak.share > worst.share) worst = peak;
    }
    return worst;
}

static float peak_share(const ViewMeasure *view) {
    return view->peak.share;
}

/* A view that is clipped throughout is brighter than the brightest part of a usual one. Divided by a flat, it no longer
 * has one value. */
static bool is_washed_out(const Input *input, const ViewMeasure *view, float usual_attenuation) {
    if (view->peak.share > 0.9F) return view->least_attenuation < usual_attenuation - 0.1F;
    return input->scan->values != VALUES_COUNTS && view->mean_attenuation < min_float(usual_attenuation, 0) - 0.25F;
}

/* Pixels pile up at the largest value when they are clipped, but so does the open beam of a scan without noise. They
 * count as clipped if the value is a camera's full scale, if the references have noise, or if a whole view is blank
 * and brighter than the others. Where the flats are clipped, so is the open beam of every view: only views with much
 * more of it are marked. */
FlatClipping mark_saturated_views(const PixelGrid *grid, ViewMeasure *views, float *scratch) {
    const References *references = &grid->input->references;
    const int count = grid->input->selection.views;
    const Peak flat = references->flat_count ? flat_peak(grid) : (Peak){.value = NAN};
    const bool noisy = (references->flat_count && has_noise(grid, 1)) || (references->dark_count && has_noise(grid, 0));
    float ceiling = -INFINITY;
    for (int view = 0; view < count; view++) ceiling = max_float(ceiling, views[view].peak.value);
    const bool is_limit = noisy || (grid->input->scan->values == VALUES_COUNTS && is_full_scale(ceiling));

    FlatClipping clipping = {.value = NAN, .share = flat.share};
    if (flat.share >= LEAST_CLIPPED_FLAT_SHARE && flat.value >= 0.9999F * ceiling &&
        (is_full_scale(flat.value) || (noisy && flat.value <= 1.0001F * ceiling)))
        clipping.value = flat.value;
    const float usual_share = sound_quantile(views, count, peak_share, 0.5F, scratch),
                usual_attenuation = sound_quantile(views, count, least_attenuation, 0.5F, scratch),
                least_share = isnan(clipping.value) ? LEAST_CLIPPED_SHARE : (1 + usual_share) / 2;
    for (ViewMeasure *view = views; view < views + count; view++) {
        const bool clipped = is_limit && view->peak.value == ceiling && view->peak.share > least_share,
                   blank = is_washed_out(grid->input, view, usual_attenuation);
        if (view->state != VIEW_SOUND || !(clipped || blank)) continue;
        view->state = VIEW_SATURATED;
    }
    return clipping;
}
