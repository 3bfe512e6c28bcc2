#include "volume/trials/comparison.h"

#include <math.h>
#include <stdlib.h>

#include "volume/trials/crops.h"

/* The part of the radius that is compared. A sample wider than the field has a bright rim beyond it. */
#define INNER_PART 0.9

bool comparison_create(Comparison *comparison, const Sweep *sweep, Error *error) {
    *comparison = (Comparison){.sweep = sweep};
    comparison->trials = heap_allocate(&comparison->heap, sweep->count, sizeof *comparison->trials, error);
    return comparison->trials != NULL;
}

/* In unbinned pixels. Scores are comparable only over the same disc. */
static double common_radius(const Comparison *comparison) {
    double radius = INFINITY;
    for (int i = 0; i < comparison->sweep->count; i++) {
        const TrialSlice *slice = &comparison->trials[i].slice;
        radius = fmin(radius, fmin(INNER_PART * slice->radius, slice->radius - SHARPNESS_REACH) * slice->binning);
    }
    return radius;
}

/* An overview that can be enlarged twice already shows what a crop would. */
static bool needs_crops(const Comparison *comparison, PictureSizes sizes) {
    for (int i = 0; i < comparison->sweep->count; i++) {
        const VolumeShape *shape = &comparison->trials[i].slice.shape;
        if (2 * max_int(shape->width, shape->height) > sizes.overview) return true;
    }
    return false;
}

/* One grey scale shows best how the slices differ, but a key may also change the scale of the values. */
static Contrast shared_if_alike(Contrast own, Contrast first) {
    const double tolerance = fmin(own.high - own.low, first.high - first.low);
    return fabs(own.low - first.low) + fabs(own.high - first.high) < tolerance ? first : own;
}

/* Of the picture's `area`, with no side longer than `side`. */
static bool take_picture(Comparison *comparison, int trial, int index, const Thumbnail *whole, int side, Error *error) {
    TrialPicture *picture = &comparison->trials[trial].pictures[index];
    const Panel area = picture->area;
    const int longest = max_int(max_int(area.width, area.height), side);
    Thumbnail *samples = &picture->samples;
    *samples = (Thumbnail){scaled_length(area.width, longest, side), scaled_length(area.height, longest, side), NULL};
    samples->values = heap_allocate(&comparison->heap, (int64_t)samples->width * samples->height, sizeof(float), error);
    if (!samples->values) return false;
    thumbnail_average(whole, area, samples);
    if (!contrast_find(samples, 1, &picture->contrast, error)) return false;
    picture->contrast = shared_if_alike(picture->contrast, comparison->trials[0].pictures[index].contrast);
    return true;
}

static bool load(const Trial *trials, int trial, SliceReader read, void *context, Thumbnail *whole, Error *error) {
    const VolumeShape *shape = &trials[trial].slice.shape;
    free(whole->values);
    *whole =
        (Thumbnail){shape->width, shape->height, allocate((int64_t)shape->width * shape->height, sizeof(float), error)};
    return whole->values && read(context, trial, whole, error);
}

bool comparison_measure(Comparison *comparison, PictureSizes sizes, SliceReader read, void *context, Error *error) {
    const int count = comparison->sweep->count;
    const double radius = common_radius(comparison);
    const bool cropped = needs_crops(comparison, sizes);
    comparison->picture_count = cropped ? MOST_PICTURES : 1;
    const int sigma = sweep_shapes_beam(comparison->sweep) ? BEAM_SMOOTHING : USUAL_SMOOTHING;
    Thumbnail whole = {0};
    bool ok = true;
    for (int i = 0; ok && i < count; i++) {
        Trial *trial = &comparison->trials[i];
        trial->pictures[OVERVIEW].area = (Panel){0, 0, trial->slice.shape.width, trial->slice.shape.height};
        ok = load(comparison->trials, i, read, context, &whole, error) &&
             take_picture(comparison, i, OVERVIEW, &whole, sizes.overview, error) &&
             sharpness_measure(&whole, sigma, trial->slice.axis, radius / trial->slice.binning, &trial->sharpness,
                               error);
    }
    ok = ok && (!cropped || crops_place(comparison->trials, count, radius, sizes.crop, error));
    for (int i = 0; ok && cropped && i < count; i++) {
        ok = load(comparison->trials, i, read, context, &whole, error);
        for (int crop = 1; ok && crop <= MOST_CROPS; crop++)
            ok = take_picture(comparison, i, crop, &whole, sizes.crop, error);
    }
    free(whole.values);
    return ok;
}
