#include "analysis/geometry/opposites.h"

#include <math.h>
#include <stdlib.h>

#include "geometry/angles.h"

enum { LEAST_WIDTH = 24 };
enum { TILT_PICTURE_BINS = 1 << 20, TILT_BINS = 3 << 20 }; /* in one picture, and in one side of all pairs */
static const double SAME_ANGLE = 1e-4, WIDEST_STEP = 4.1 * M_PI / 180;

static double turn_between(double from, double to) {
    return remainder(to - from, 2 * M_PI);
}

/* The view nearest to `target`, of those that do not look the way of view `other`, which may be -1. */
static int nearest_view(const Sinograms *sinograms, double target, int other) {
    const double *angles = sinograms->angles;
    double least = INFINITY;
    int best = -1;
    for (int view = 0; view < sinograms->views; view++) {
        const double distance = fabs(turn_between(target, angles[view]));
        if (distance >= least || (other >= 0 && fabs(turn_between(angles[other], angles[view])) < SAME_ANGLE)) continue;
        least = distance;
        best = view;
    }
    return best;
}

/* The direction `target`, from the view `near` and the next nearest. False if they are too far from it. */
static bool mix_views(const Sinograms *sinograms, int near, double target, ViewMix *mix) {
    const double *angles = sinograms->angles, rest = turn_between(angles[near], target);
    const bool exact = fabs(rest) < SAME_ANGLE / 2;
    const int far = exact ? near : nearest_view(sinograms, target, near);
    if (far < 0) return false;
    const double step = turn_between(angles[near], angles[far]);
    *mix = (ViewMix){{sinograms->places[near], sinograms->places[far]}, exact ? 0 : (float)(rest / step)};
    return exact || (fabs(step) < WIDEST_STEP && fabs(rest / step) < 2.1);
}

/* Across the gap at the end of a half turn, each side goes half of the way. Their errors are then alike, and cancel. */
static bool find_opposite(const Sinograms *sinograms, int own, ViewMix sides[2]) {
    const double *angles = sinograms->angles;
    const int near = nearest_view(sinograms, angles[own] + M_PI, -1);
    if (!mix_views(sinograms, near, angles[own] + M_PI, &sides[1])) return false;
    const double back = sides[1].weight < 0 ? turn_between(angles[near], angles[own] + M_PI) / 2 : 0;
    return mix_views(sinograms, own, angles[own] - back, &sides[0]) &&
           mix_views(sinograms, near, angles[own] + M_PI - back, &sides[1]);
}

static void add_pair(const Sinograms *sinograms, int own, Opposites *opposites) {
    opposites->count += find_opposite(sinograms, own, opposites->chosen[opposites->count]);
}

/* A half turn has only its ends. Of more, the first and last views differ most if the sample moved. */
static void choose_for_checks(const Sinograms *sinograms, const Direction *order, Opposites *opposites) {
    const int views = sinograms->views;
    const bool beyond = order[views - 1].angle - order[0].angle - M_PI > M_PI / 6;
    const int affordable = views / (4 * 3 * sinograms->input->scan->frames[FRAMES_VIEWS].frames_decoded_together);
    const int chosen[CHECKED_OPPOSITES] = {beyond ? 0 : order[0].view, views - 1, views / 4};
    for (int i = 0; i < min_int(beyond ? CHECKED_OPPOSITES : 1, affordable); i++)
        add_pair(sinograms, chosen[i], opposites);
}

/* Spread over the views of the first half turn that have an opposite. */
static void choose_spread(const Sinograms *sinograms, const Direction *order, int affordable, Opposites *opposites) {
    const double last = fmin(order[sinograms->views - 1].angle - M_PI, order[0].angle + M_PI - 2 * SAME_ANGLE);
    int paired = 1;
    while (paired < sinograms->views && order[paired].angle < last + SAME_ANGLE) paired++;
    const int wanted = min_int(paired, clamp_int(affordable, 1, MOST_OPPOSITES));
    for (int i = 0; i < wanted; i++) add_pair(sinograms, order[i * paired / wanted].view, opposites);
}

bool opposites_choose(const Sinograms *sinograms, PictureUse use, Opposites *opposites, Error *error) {
    const Span columns = selection_columns(&sinograms->input->selection);
    const int width = span_length(columns), rows = sinograms->input->scan->rows;
    const int square = (int)ceil(sqrt((double)width * rows / TILT_PICTURE_BINS));
    const int bin_widths[] = {[FOR_CHECKS] = divide_up(width, CHECKED_SIDE), [FOR_TILT] = square, [FOR_ROW_SUMS] = 1};
    const int bin_heights[] = {[FOR_CHECKS] = divide_up(rows, CHECKED_SIDE),
                               [FOR_TILT] = square,
                               [FOR_ROW_SUMS] = divide_up(rows, SUMMED_LINES)};
    *opposites =
        (Opposites){.first_column = columns.first, .bin_width = bin_widths[use], .bin_height = bin_heights[use]};
    opposites->width = width / opposites->bin_width;
    opposites->height = rows / opposites->bin_height;
    opposites->middle = (rows - opposites->bin_height) / 2.0;
    if (opposites->width < LEAST_WIDTH || sinograms->views < 2) return true;
    Direction *order = sort_directions(sinograms->angles, sinograms->views, 2 * M_PI, error);
    if (!order) return false;
    const int affordable =
        use == FOR_TILT ? TILT_BINS / max_int(opposites->width * opposites->height, 1) : MOST_OPPOSITES;
    if (use == FOR_CHECKS)
        choose_for_checks(sinograms, order, opposites);
    else
        choose_spread(sinograms, order, affordable, opposites);
    free(order);
    return true;
}
