#include "volume/trials/crops.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

/* Places are in unbinned pixels from the axis. */
static Point place_of_sample(const Trial *trial, double x, double y) {
    const TrialSlice *slice = &trial->slice;
    const Thumbnail *samples = &trial->pictures[OVERVIEW].samples;
    return (Point){(x * slice->shape.width / samples->width - 0.5 - slice->axis.x) * slice->binning,
                   (y * slice->shape.height / samples->height - 0.5 - slice->axis.y) * slice->binning};
}

/* In pixels from the slice's corner. */
static Point in_slice(const TrialSlice *slice, Point place) {
    return (Point){place.x / slice->binning + slice->axis.x + 0.5, place.y / slice->binning + slice->axis.y + 0.5};
}

/* The overview there, with black as 0 and white as 1; NAN outside it. */
static double grey_at(const Trial *trial, Point place) {
    const TrialPicture *overview = &trial->pictures[OVERVIEW];
    const Thumbnail *samples = &overview->samples;
    const Point pixel = in_slice(&trial->slice, place);
    const double x = pixel.x * samples->width / overview->area.width;
    const double y = pixel.y * samples->height / overview->area.height;
    if (x < 0 || y < 0 || x >= samples->width || y >= samples->height) return NAN;
    return (samples->values[(int)y * samples->width + (int)x] - overview->contrast.low) /
           (overview->contrast.high - overview->contrast.low);
}

/* Adds the squared change from each trial to the next, at each sample of the first overview. */
static void sum_changes(const Trial *trials, int count, double radius, const Thumbnail *changes) {
    for (int i = 1; i < count; i++)
        for (int y = 0; y < changes->height; y++)
            for (int x = 0; x < changes->width; x++) {
                const Point place = place_of_sample(trials, x + 0.5, y + 0.5);
                if (place.x * place.x + place.y * place.y > radius * radius) continue;
                const double change = grey_at(&trials[i], place) - grey_at(&trials[i - 1], place);
                if (isfinite(change)) changes->values[y * changes->width + x] += (float)(change * change);
            }
}

/* A window's middle counts most, so that a lone feature is not left at its edge. */
static double weighted_sum(const Thumbnail *changes, Panel window) {
    double sum = 0;
    for (int y = 0; y < window.height; y++)
        for (int x = 0; x < window.width; x++)
            sum += (double)min_int(y + 1, window.height - y) * min_int(x + 1, window.width - x) *
                   changes->values[(window.top + y) * changes->width + window.left + x];
    return sum;
}

/* The window of `side` samples with most change, or the middle one if there is none. That change is then cleared, with
 * a margin, so that the next window lies elsewhere. */
static Panel take_window(const Thumbnail *changes, int side) {
    const int width = min_int(side, changes->width), height = min_int(side, changes->height);
    const int step = divide_up(side, 4), margin = side / 8;
    Panel best = {(changes->width - width) / 2, (changes->height - height) / 2, width, height};
    double most = 0;
    for (int top = 0; top + height <= changes->height; top += step)
        for (int left = 0; left + width <= changes->width; left += step) {
            const Panel window = {left, top, width, height};
            const double sum = weighted_sum(changes, window);
            if (sum > most) best = window;
            most = fmax(most, sum);
        }
    for (int y = max_int(best.top - margin, 0); y < min_int(best.top + height + margin, changes->height); y++)
        for (int x = max_int(best.left - margin, 0); x < min_int(best.left + width + margin, changes->width); x++)
            changes->values[y * changes->width + x] = 0;
    return best;
}

/* A square of `side` unbinned pixels about `middle`, moved or cut to lie within the slice. */
static Panel area_about(const TrialSlice *slice, Point middle, int side) {
    const Point pixel = in_slice(slice, middle);
    const int pixels = max_int(side / slice->binning, 1);
    const int width = min_int(pixels, slice->shape.width), height = min_int(pixels, slice->shape.height);
    return (Panel){clamp_int((int)lround(pixel.x - width / 2.0), 0, slice->shape.width - width),
                   clamp_int((int)lround(pixel.y - height / 2.0), 0, slice->shape.height - height), width, height};
}

bool crops_place(Trial *trials, int count, double radius, int side, Error *error) {
    Thumbnail changes = trials->pictures[OVERVIEW].samples;
    changes.values = allocate((int64_t)changes.width * changes.height, sizeof(float), error);
    if (!changes.values) return false;
    sum_changes(trials, count, radius, &changes);
    int binning = INT_MAX;
    for (int i = 0; i < count; i++) binning = min_int(binning, trials[i].slice.binning);
    const int first_width = trials->slice.shape.width * trials->slice.binning;
    for (int crop = 1; crop <= MOST_CROPS; crop++) {
        const Panel window = take_window(&changes, scaled_length(side * binning, first_width, changes.width));
        const Point middle =
            place_of_sample(trials, window.left + window.width / 2.0, window.top + window.height / 2.0);
        for (int i = 0; i < count; i++)
            trials[i].pictures[crop].area = area_about(&trials[i].slice, middle, side * binning);
    }
    free(changes.values);
    return true;
}
