#include "analysis/rebinning/fan.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/row_sample.h"
#include "geometry/angles.h"

enum { COMPARED_VIEWS = 128, COMPARED_BINS = 64 };

/* Interpolation between columns takes out noise, but hardly any from a sum of this many. */
enum { LEAST_BIN_WIDTH = 4 };
static const double LEAST_GAP = 4 * M_PI / 180;

static Span nearest_rows(const Sinograms *sampled) {
    const double central = sampled->input->beam.center_row;
    Span rows = {0, sampled->row_count};
    while (span_length(rows) > central_row_count(sampled->row_count))
        if (central - sampled->rows[rows.first] > sampled->rows[rows.end - 1] - central)
            rows.first++;
        else
            rows.end--;
    return rows;
}

/* A scan that advances is followed as it went, since its turns would mix if its span is wrong or its sample changes.
 * Scattered views, and coarse turns that interlace, are brought into one turn. */
static Direction *order_views(const Sinograms *sampled, Error *error) {
    const int views = sampled->views;
    const double turns = turns_scanned(sampled->angles, views);
    if (turns == 0 || (turns > 1.5 && 2 * M_PI * turns / views > LEAST_GAP / 2))
        return sort_directions(sampled->angles, views, 2 * M_PI, error);
    double *turned = allocate(views, sizeof *turned, error);
    for (int view = 1; turned && view < views; view++)
        turned[view] = turned[view - 1] + remainder(sampled->angles[view] - sampled->angles[view - 1], 2 * M_PI);
    Direction *order = turned ? sort_directions(turned, views, 2 * M_PI * views, error) : NULL;
    free(turned);
    return order;
}

bool fan_create(const Sinograms *sampled, Fan *fan, Heap *heap, Error *error) {
    const int views = sampled->views;
    *fan = (Fan){.sampled = sampled, .rows = nearest_rows(sampled), .count = views};
    const Direction *order = heap_keep(heap, order_views(sampled, error), error);
    fan->angles = heap_allocate(heap, fan->count, sizeof *fan->angles, error);
    fan->views = heap_allocate(heap, fan->count, sizeof *fan->views, error);
    if (!order || !fan->angles || !fan->views || !widest_step(sampled->angles, views, &fan->widest_step, error))
        return false;
    fan->widest_step = fmin(fmax(2 * fan->widest_step, LEAST_GAP), M_PI / 6);
    for (int i = 0; i < views; i++) {
        fan->angles[i] = order[i].angle;
        fan->views[i] = order[i].view;
        fan->mean_shift += sampled->shifts[i] / views;
    }
    return true;
}

/* An angle between two of the fan's. In a gap or past an end, the nearer view stands in. */
typedef struct {
    int below;
    float weight_above;
    bool in_gap;
} Between;

/* Walks on from where `between` was. */
static void move_to(const Fan *fan, double angle, Between *between) {
    int below = between->below;
    while (below > 0 && fan->angles[below] > angle) below--;
    while (below < fan->count - 2 && fan->angles[below + 1] <= angle) below++;
    const double step = fan->angles[below + 1] - fan->angles[below];
    const double share = step > 0 ? (angle - fan->angles[below]) / step : 0;
    const bool in_gap = step > fan->widest_step || angle < fan->angles[0] || angle > fan->angles[fan->count - 1];
    *between = (Between){.below = below, .weight_above = (float)(in_gap ? share > 0.5 : share), .in_gap = in_gap};
}

/* `x` is a place in the line once the view's shift is undone, but for the mean shift. */
static float view_at(const Fan *fan, int row, int view, double x) {
    const int last = span_length(fan->sampled->columns) - 1;
    const float *line = sinograms_line(fan->sampled, row, view);
    const double moved = x + fan->sampled->shifts[view] - fan->mean_shift;
    const double at = moved < 0 ? 0 : moved > last ? last : moved;
    const int left = (int)at;
    return line[left] + (float)(at - left) * (line[min_int(left + 1, last)] - line[left]);
}

static float ray_at(const Fan *fan, int row, Between between, double x) {
    const float below = view_at(fan, row, fan->views[between.below], x);
    return below + between.weight_above * (view_at(fan, row, fan->views[between.below + 1], x) - below);
}

/* The place of the axis in the lines. */
static double axis_place(const Fan *fan, double center) {
    return center + fan->mean_shift - fan->sampled->columns.first;
}

static double near_edge(const Fan *fan, double center) {
    return fmin(axis_place(fan, center), span_length(fan->sampled->columns) - 1 - axis_place(fan, center));
}

static bool is_covered(const Fan *fan, int place, double half_fan) {
    const double angle = fan->angles[place];
    if (angle - half_fan < fan->angles[0] || angle + half_fan > fan->angles[fan->count - 1]) return false;
    for (int i = place; fan->angles[i] < angle + half_fan; i++)
        if (fan->angles[i + 1] - fan->angles[i] > fan->widest_step) return false;
    for (int i = place; fan->angles[i] > angle - half_fan; i--)
        if (fan->angles[i] - fan->angles[i - 1] > fan->widest_step) return false;
    return true;
}

typedef struct {
    const Fan *fan;
    const Sinograms *parallel;
    const int *places;        /* per parallel view, that of its angle in the fan */
    const double *fan_angles; /* per column */
} Rebinning;

static bool rebin_view(void *context, int view, int thread, Error *error) {
    (void)thread, (void)error;
    const Rebinning *rebinning = context;
    const Fan *fan = rebinning->fan;
    const int place = rebinning->places[view];
    Between between = {.below = min_int(place, fan->count - 2)};
    for (int x = 0; x < span_length(fan->sampled->columns); x++) {
        move_to(fan, fan->angles[place] + rebinning->fan_angles[x], &between);
        for (int row = fan->rows.first; row < fan->rows.end; row++)
            sinograms_line(rebinning->parallel, row - fan->rows.first, view)[x] = ray_at(fan, row, between, x);
    }
    return true;
}

/* In the scan's own order. */
static void list_covered_views(const Fan *fan, double half_fan, int *places, Sinograms *parallel) {
    const Sinograms *sampled = fan->sampled;
    for (int place = 0; place < fan->count; place++) places[fan->views[place]] = place;
    for (int view = 0; view < sampled->views; view++) {
        if (!is_covered(fan, places[view], half_fan)) continue;
        parallel->angles[parallel->views] = sampled->angles[view];
        parallel->shifts[parallel->views] = fan->mean_shift;
        parallel->places[parallel->views] = sampled->places[view];
        places[parallel->views++] = places[view];
    }
}

bool fan_rebin(const Fan *fan, double center, double distance, Sinograms *parallel, Error *error) {
    const Sinograms *sampled = fan->sampled;
    const int width = span_length(sampled->columns);
    if (!sinograms_allocate(sampled->input, span_length(fan->rows), sampled->views, sampled->columns, parallel, error))
        return false;
    parallel->straightened = sampled->straightened;
    parallel->tilt = sampled->tilt;
    for (int row = 0; row < parallel->row_count; row++) parallel->rows[row] = sampled->rows[fan->rows.first + row];
    int *places = heap_allocate(&parallel->heap, sampled->views, sizeof *places, error);
    double *fan_angles = heap_allocate(&parallel->heap, width, sizeof *fan_angles, error);
    if (!places || !fan_angles) return false;
    for (int x = 0; x < width; x++) fan_angles[x] = atan((x - axis_place(fan, center)) / distance);
    list_covered_views(fan, atan(fmax(near_edge(fan, center), 0) / fabs(distance)), places, parallel);
    Rebinning rebinning = {.fan = fan, .parallel = parallel, .places = places, .fan_angles = fan_angles};
    return pool_run(sampled->input->pool, parallel->views, rebin_view, &rebinning, error);
}

enum { STATED, REVERSED, SENSES };

typedef struct {
    const Fan *fan;
    double axis, distance;
    int paired; /* so many of the fan's first views may have rays that are measured again */
    int views, bins, bin_width, first;
    /* Each ray less its second measurement, summed over the bin. NAN unless both senses have that. */
    float differences[COMPARED_VIEWS][MOST_SAMPLED_ROWS][COMPARED_BINS][SENSES];
} Comparison;

static bool compare_view(void *context, int item, int thread, Error *error) {
    (void)thread, (void)error;
    Comparison *comparison = context;
    const Fan *fan = comparison->fan;
    const int place = (int)((int64_t)item * comparison->paired / comparison->views);
    for (int sense = 0; sense < SENSES; sense++) {
        Between again = {.below = place};
        for (int i = 0; i < comparison->bins * comparison->bin_width; i++) {
            const double x = comparison->first + i, turn = 2 * atan((x - comparison->axis) / comparison->distance);
            move_to(fan, fan->angles[place] + M_PI + (sense == STATED ? -turn : turn), &again);
            for (int row = fan->rows.first; row < fan->rows.end; row++)
                comparison->differences[item][row][i / comparison->bin_width][sense] +=
                    again.in_gap
                        ? NAN
                        : view_at(fan, row, fan->views[place], x) - ray_at(fan, row, again, 2 * comparison->axis - x);
        }
    }
    return true;
}

/* The step from one bin to the next has no part of the beam's level, and its variance over the views none of a stripe.
 */
static void add_variances(const Comparison *comparison, int row, int bin, FanMismatch *mismatch) {
    double sums[SENSES] = {0}, squares[SENSES] = {0};
    int count = 0;
    for (int view = 0; view < comparison->views; view++) {
        const float *left = comparison->differences[view][row][bin - 1],
                    *right = comparison->differences[view][row][bin];
        const double steps[SENSES] = {right[STATED] - left[STATED], right[REVERSED] - left[REVERSED]};
        if (!isfinite(steps[STATED] + steps[REVERSED])) continue;
        for (int sense = 0; sense < SENSES; sense++) {
            sums[sense] += steps[sense];
            squares[sense] += steps[sense] * steps[sense];
        }
        count++;
    }
    if (count < 2) return;
    mismatch->stated += squares[STATED] - sums[STATED] * sums[STATED] / count;
    mismatch->reversed += squares[REVERSED] - sums[REVERSED] * sums[REVERSED] / count;
    mismatch->count += count - 1;
}

bool fan_compare_senses(const Fan *fan, double center, double distance, FanMismatch *mismatch, Error *error) {
    *mismatch = (FanMismatch){0};
    const int overlap = (int)(2 * near_edge(fan, center));
    if (overlap < 2) return true;
    Comparison *comparison = allocate(1, sizeof *comparison, error);
    if (!comparison) return false;
    comparison->fan = fan;
    comparison->axis = axis_place(fan, center);
    comparison->distance = distance;
    while (comparison->paired < fan->count && fan->angles[comparison->paired] + M_PI < fan->angles[fan->count - 1])
        comparison->paired++;
    comparison->views = min_int(comparison->paired, COMPARED_VIEWS);
    comparison->bin_width = max_int(divide_up(overlap, COMPARED_BINS), LEAST_BIN_WIDTH);
    comparison->bins = overlap / comparison->bin_width;
    comparison->first = (int)ceil(comparison->axis - comparison->bins * comparison->bin_width / 2.0);
    const bool ok = pool_run(fan->sampled->input->pool, comparison->views, compare_view, comparison, error);
    for (int row = fan->rows.first; row < fan->rows.end; row++)
        for (int bin = 1; bin < comparison->bins; bin++) add_variances(comparison, row, bin, mismatch);
    free(comparison);
    mismatch->stated /= max_int(mismatch->count, 1);
    mismatch->reversed /= max_int(mismatch->count, 1);
    return ok;
}
