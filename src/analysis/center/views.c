#include "analysis/center/views.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/center/profile.h"
#include "analysis/center/thresholds.h"
#include "analysis/lanes.h"

enum { MOTION_SECTORS = 8, MOTION_BINS = 64 };

static const float *raw_view(const Views *views, int row, int position) {
    const CenterSearch *search = views->search;
    const int64_t line = (int64_t)row * search->views + views->order[position].view;
    return search->sinograms + line * search->width + views->first_lit;
}

/* Behind an opaque part a pixel gets a few counts or none, and none becomes the largest line integral in the scan. That
 * flicker drowns all else. The neighbours of such pixels show what a few counts are; the ceiling is e^3 times more. */
static float find_ceiling(const Views *views, int row) {
    const int width = views->width, count = views->count, step = divide_up(count, 64);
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
    double values[2][MOTION_SECTORS][MOTION_BINS];
    int sectors, bins;
} Coarse;

/* One step of the Haar transform along the row, which halves the bins. Returns the correlation of the two copies'
 * details, less their means over the angle. Neither the beam's level nor stripes enter that. */
static double correlate_finest(Coarse *coarse, double rounding) {
    double shared = 0, total = 0;
    coarse->bins /= 2;
    for (int64_t bin = 0; bin < coarse->bins; bin++) {
        double details[2][MOTION_SECTORS], means[2] = {0};
        for (int parity = 0; parity < 2; parity++)
            for (int sector = 0; sector < coarse->sectors; sector++) {
                double *values = coarse->values[parity][sector];
                details[parity][sector] = values[2 * bin] - values[2 * bin + 1];
                means[parity] += details[parity][sector] / coarse->sectors;
                values[bin] = (values[2 * bin] + values[2 * bin + 1]) / 2;
            }
        for (int sector = 0; sector < coarse->sectors; sector++) {
            const double a = details[0][sector] - means[0], b = details[1][sector] - means[1];
            shared += 2 * a * b;
            total += a * a + b * b + rounding * rounding;
        }
    }
    return total > 0 ? shared / total : 0;
}

/* By Fisher's z, whose standard error is 1 / sqrt(samples - 3). */
static bool shows_motion(Coarse *coarse, double rounding) {
    while (coarse->bins >= 4) {
        const double correlation = correlate_finest(coarse, rounding);
        const int samples = coarse->bins * (coarse->sectors - 1);
        if (samples > 3 && correlation > tanh(MOTION_SIGMAS / sqrt(samples - 3))) return true;
    }
    return false;
}

/* Adds the even or the odd views of one sector to the mean view and the coarse sinogram. `sum` is scratch. */
ALSO_FOR_AVX2 static void add_sector(const Views *views, int row, int sector, int parity, double *sum, Coarse *coarse) {
    const RowSummary *summary = &views->summaries[row];
    const int width = views->width, stop = (sector + 1) * views->count / coarse->sectors;
    int added = 0;
    memset(sum, 0, (size_t)width * sizeof *sum);
    for (int position = sector * views->count / coarse->sectors + parity; position < stop; position += 2, added++) {
        const float *view = raw_view(views, row, position);
        for (int u = 0; u < width; u++) sum[u] += min_float(view[u], summary->ceiling);
    }
    for (int bin = 0; bin < coarse->bins; bin++) {
        const int first = bin * width / coarse->bins, end = (bin + 1) * width / coarse->bins;
        for (int u = first; u < end; u++) coarse->values[parity][sector][bin] += sum[u] / (added * (end - first));
    }
    for (int u = 0; u < width; u++) summary->mean[u] += (float)(sum[u] / views->count);
}

static bool separate_stripes(RowSummary *summary, int width, Error *error) {
    if (!profile_find_stripes(summary->mean, width, summary->stripes, error)) return false;
    float least = INFINITY, most = -INFINITY;
    for (int u = 0; u < width; u++) {
        summary->level = max_float(summary->level, fabsf(summary->mean[u]));
        summary->mean[u] -= summary->stripes[u];
        least = min_float(least, summary->mean[u]);
        most = max_float(most, summary->mean[u]);
    }
    summary->contrast = most - least;
    return true;
}

static bool summarise_row(void *context, int row, int thread, Error *error) {
    (void)thread;
    const Views *views = context;
    RowSummary *summary = &views->summaries[row];
    summary->mean = allocate(2 * (int64_t)views->width, sizeof *summary->mean, error);
    double *sum = summary->mean ? allocate(views->width, sizeof *sum, error) : NULL;
    if (!sum) return false;
    summary->stripes = summary->mean + views->width;
    summary->ceiling = find_ceiling(views, row);
    Coarse coarse = {.sectors = min_int(MOTION_SECTORS, views->count / 2), .bins = min_int(MOTION_BINS, views->width)};
    for (int i = 0; i < 2 * coarse.sectors; i++) add_sector(views, row, i / 2, i % 2, sum, &coarse);
    free(sum);
    if (!separate_stripes(summary, views->width, error)) return false;
    summary->moves = views->search->summed || shows_motion(&coarse, ROUNDING * summary->level);
    return true;
}

bool views_open(const CenterSearch *search, Span lit, Pool *pool, Views *views, Error *error) {
    *views = (Views){.search = search,
                     .count = search->views,
                     .row_count = search->row_count,
                     .first_lit = lit.first,
                     .width = span_length(lit),
                     .order = sort_directions(search->angles, search->views, 2 * M_PI, error),
                     .summaries = allocate(search->row_count, sizeof *views->summaries, error)};
    if (!views->order || !views->summaries) return false;
    for (int position = views->count - 1; position >= 0; position--)
        views->order[position].angle -= views->order[0].angle;
    for (int view = 0; search->shifts && view < views->count; view++)
        views->mean_shift += search->shifts[view] / views->count;
    if (!pool_run(pool, views->row_count, summarise_row, views, error)) return false;
    for (int row = 0; row < views->row_count; row++) views->moves |= views->summaries[row].moves;
    return true;
}

void views_close(Views *views) {
    for (int row = 0; views->summaries && row < views->row_count; row++) free(views->summaries[row].mean);
    free(views->summaries);
    free(views->order);
}

ALSO_FOR_AVX2 void views_add(const Views *views, int row, int position, float weight, float *scratch, float *sum) {
    const CenterSearch *search = views->search;
    const int width = views->width;
    const float *view = raw_view(views, row, position), *stripes = views->summaries[row].stripes;
    const float ceiling = views->summaries[row].ceiling;
    float *clean = scratch + width;
    for (int column = 0; column < width; column++) scratch[column] = min_float(view[column], ceiling) - stripes[column];
    profile_clip_spikes(scratch, width, clean);
    const double shift = search->shifts ? search->shifts[views->order[position].view] - views->mean_shift : 0;
    profile_add_shifted(clean, width, shift, weight, sum);
}

double views_detector_column(const Views *views, double center) {
    return views->search->first_column + views->first_lit + center - views->mean_shift;
}

int views_nearest_twice(const Views *views, double center) {
    return (int)lround(2 * fmax(0, fmin(views->width - 1, center)));
}

int views_overlap_start(const Views *views, int margin, int twice) {
    return max_int(margin, twice - (views->width - 1 - margin));
}
