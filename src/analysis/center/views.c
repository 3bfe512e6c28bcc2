#include "analysis/center/views.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/center/profile.h"

enum { MOTION_SECTORS = 8, MOTION_BINS = 64 };

static int compare_directions(const void *left, const void *right) {
    const Direction *a = left, *b = right;
    return a->angle != b->angle ? (a->angle > b->angle) - (a->angle < b->angle) : a->view - b->view;
}

static void sort_from(double origin, Direction *order, int count) {
    for (int i = 0; i < count; i++) {
        const double angle = fmod(order[i].angle - origin, 2 * M_PI);
        order[i].angle = angle < 0 ? angle + 2 * M_PI : angle;
    }
    qsort(order, (size_t)count, sizeof *order, compare_directions);
}

static void order_views(const CenterSearch *search, Direction *order) {
    const int count = search->views;
    for (int view = 0; view < count; view++) order[view] = (Direction){search->angles[view], view};
    sort_from(0, order, count);
    double origin = order[0].angle, widest = origin + 2 * M_PI - order[count - 1].angle;
    for (int i = 1; i < count; i++) {
        if (order[i].angle - order[i - 1].angle <= widest) continue;
        widest = order[i].angle - order[i - 1].angle;
        origin = order[i].angle;
    }
    sort_from(origin, order, count);
}

static const float *raw_view(const Views *views, int row, int position) {
    const CenterSearch *search = views->search;
    return search->sinograms + ((int64_t)row * search->views + views->order[position].view) * search->width;
}

/* Behind an opaque part, line integrals flicker between a few counts and the value that stands for none, and drown all
 * else. They are cut off where the counts are e^3 times those few. */
static float find_ceiling(const Views *views, int row) {
    const int width = views->search->width, count = views->search->views, step = divide_up(count, 64);
    float least = INFINITY, most = -INFINITY;
    double few_counts = 0;
    int flickers = 0;
    for (int position = 0; position < count; position += step) {
        const float *view = raw_view(views, row, position);
        for (int column = 1; column < width; column++) {
            if (view[column] < least) least = view[column];
            if (view[column] > most) {
                most = view[column];
                few_counts = flickers = 0;
            }
            if (view[column] < most || view[column - 1] > 0.8F * most) continue;
            few_counts += view[column - 1];
            flickers++;
        }
    }
    if (flickers < 4 || most < least + 5) return INFINITY;
    return fmaxf((float)(few_counts / flickers) - 3, least + 2);
}

/* A coarse sinogram, once from the even and once from the odd views: they share motion, but not noise. */
typedef struct {
    double levels[2][MOTION_BINS][MOTION_SECTORS];
    int bins, sectors;
} Motion;

static void note_motion(const double *sum, int width, int count, int parity, int sector, Motion *motion) {
    for (int bin = 0; bin < motion->bins; bin++) {
        const int first = bin * width / motion->bins, stop = (bin + 1) * width / motion->bins;
        for (int column = first; column < stop; column++)
            motion->levels[parity][bin][sector] += sum[column] / (count * (stop - first));
    }
}

/* The mean of a block of bins in one sector, less its mean over the sectors. */
static double change_in(const Motion *motion, int parity, int first, int bins, int sector) {
    double change = 0;
    for (int bin = first; bin < first + bins; bin++) {
        const double *levels = motion->levels[parity][bin];
        for (int other = 0; other < motion->sectors; other++) change += levels[sector] - levels[other];
    }
    return change / (bins * motion->sectors);
}

/* Correlates the two copies' Haar coefficients, which ignore the beam's level, at each size of block. */
static bool shows_motion(const Motion *motion, double rounding) {
    for (int size = 1; 4 * size <= motion->bins; size *= 2) {
        double shared = 0, total = 0;
        for (int bin = 0; bin + 2 * size <= motion->bins; bin += 2 * size)
            for (int sector = 0; sector < motion->sectors; sector++) {
                const double a =
                    change_in(motion, 0, bin, size, sector) - change_in(motion, 0, bin + size, size, sector);
                const double b =
                    change_in(motion, 1, bin, size, sector) - change_in(motion, 1, bin + size, size, sector);
                shared += 2 * a * b;
                total += a * a + b * b + rounding * rounding;
            }
        const int samples = motion->bins / (2 * size) * (motion->sectors - 1);
        if (samples > 3 && shared > total * tanh(5 / sqrt(samples - 3))) return true;
    }
    return false;
}

/* One pass over a sinogram, for its mean view and its motion. `sums` holds two zeroed views. */
static void survey(const Views *views, int row, double *sums, float *mean, Motion *motion) {
    const int width = views->search->width, count = views->search->views;
    const float ceiling = views->ceilings[row];
    double *part = sums + width;
    *motion = (Motion){.bins = min_int(MOTION_BINS, width), .sectors = min_int(MOTION_SECTORS, count / 2)};
    for (int half = 0; half < 2 * motion->sectors; half++) {
        const int sector = half / 2, stop = (sector + 1) * count / motion->sectors;
        int added = 0;
        memset(part, 0, (size_t)width * sizeof *part);
        for (int position = sector * count / motion->sectors + half % 2; position < stop; position += 2, added++) {
            const float *view = raw_view(views, row, position);
            for (int column = 0; column < width; column++) part[column] += min_float(view[column], ceiling);
        }
        note_motion(part, width, added, half % 2, sector, motion);
        for (int column = 0; column < width; column++) sums[column] += part[column];
    }
    for (int column = 0; column < width; column++) mean[column] = (float)(sums[column] / count);
}

static bool study_row(void *context, int row, int thread, Error *error) {
    (void)thread;
    const Views *views = context;
    const int width = views->search->width;
    float *mean = views->means + (int64_t)row * width;
    double *sums = allocate(2 * (int64_t)width, sizeof *sums, error);
    if (!sums) return false;
    Motion motion;
    views->ceilings[row] = find_ceiling(views, row);
    survey(views, row, sums, mean, &motion);
    free(sums);
    for (int column = 0; column < width; column++) views->levels[row] = fmaxf(views->levels[row], fabsf(mean[column]));
    views->moves[row] = shows_motion(&motion, ROUNDING * views->levels[row]);
    return profile_find_stripes(mean, width, views->stripes + (int64_t)row * width, error);
}

bool views_open(const CenterSearch *search, Pool *pool, Views *views, Error *error) {
    const int64_t pixels = (int64_t)search->row_count * search->width;
    *views = (Views){.search = search,
                     .order = allocate(search->views, sizeof *views->order, error),
                     .means = allocate(pixels, sizeof *views->means, error),
                     .stripes = allocate(pixels, sizeof *views->stripes, error),
                     .ceilings = allocate(search->row_count, sizeof *views->ceilings, error),
                     .levels = allocate(search->row_count, sizeof *views->levels, error),
                     .moves = allocate(search->row_count, sizeof *views->moves, error)};
    if (!views->order || !views->means || !views->stripes || !views->ceilings || !views->levels || !views->moves)
        return false;
    order_views(search, views->order);
    for (int view = 0; search->shifts && view < search->views; view++)
        views->mean_shift += search->shifts[view] / search->views;
    return pool_run(pool, search->row_count, study_row, views, error);
}

void views_close(Views *views) {
    free(views->order);
    free(views->means);
    free(views->stripes);
    free(views->ceilings);
    free(views->levels);
    free(views->moves);
}

void views_add(const Views *views, int row, int position, float weight, float *scratch, float *sum) {
    const CenterSearch *search = views->search;
    const int width = search->width;
    const float *view = raw_view(views, row, position), *stripes = views->stripes + (int64_t)row * width;
    const float ceiling = views->ceilings[row];
    float *clean = scratch + width;
    for (int column = 0; column < width; column++) scratch[column] = min_float(view[column], ceiling) - stripes[column];
    profile_clip_spikes(scratch, width, clean);
    const double shift = search->shifts ? search->shifts[views->order[position].view] - views->mean_shift : 0;
    profile_add_shifted(clean, width, shift, weight, sum);
}

/* A body's outline is symmetric, rises well above the stripes, and has edges, which a beam's profile lacks. */
bool views_show_centred_body(const Views *views, int row, double center) {
    const int width = views->search->width, twice = (int)lround(2 * center);
    const float *mean = views->means + (int64_t)row * width, *stripes = views->stripes + (int64_t)row * width;
    double most = -INFINITY, steepest = 0, asymmetry = 0, strongest_stripe = 0;
    for (int column = 0; column < width; column++) {
        const int next = min_int(column + 2, width - 1);
        const double value = mean[column] - stripes[column];
        const double difference = mean[column] - mean[clamp_int(twice - column, 0, width - 1)];
        most = fmax(most, value);
        steepest = fmax(steepest, fabs(mean[next] - stripes[next] - value) / 2);
        asymmetry += difference * difference / width;
        strongest_stripe = fmax(strongest_stripe, fabsf(stripes[column]));
    }
    const double contrast = most - (mean[0] + mean[width - 1]) / 2;
    return contrast > 8 * sqrt(asymmetry) && contrast > strongest_stripe &&
           steepest * width > fmin(6, width / 8.0) * contrast;
}

bool views_show_motion(const Views *views) {
    for (int row = 0; row < views->search->row_count; row++)
        if (views->moves[row]) return true;
    return false;
}

double views_asymmetry(const Views *views, int row, double center) {
    const int width = views->search->width, twice = nearest_twice(width, center);
    const float *mean = views->means + (int64_t)row * width, *stripes = views->stripes + (int64_t)row * width;
    double least = INFINITY, most = -INFINITY, difference = 0;
    int count = 0;
    for (int column = 0, mirrored = twice; column < width; column++, mirrored--) {
        const double value = mean[column] - stripes[column];
        least = fmin(least, value);
        most = fmax(most, value);
        if (mirrored <= column || mirrored >= width) continue;
        difference += value - (mean[mirrored] - stripes[mirrored]);
        count++;
    }
    return count > 0 && most > least ? fabs(difference) / count / (most - least) : 0;
}

double views_overlap_share(const Views *views, int row, double center) {
    const int width = views->search->width, twice = nearest_twice(width, center);
    const int first = overlap_start(width, 0, twice), columns = twice - 2 * first + 1;
    const float *mean = views->means + (int64_t)row * width;
    double sum = 0, highest = 0;
    for (int column = first; column < first + columns; column++) sum += mean[column];
    for (int other = 0; other < views->search->row_count; other++) highest = fmax(highest, views->levels[other]);
    return highest > 0 ? fabs(sum) / columns / highest : 0;
}
