#include "geometry/angles.h"

#include <math.h>
#include <stdlib.h>

#include "base/sizes.h"

#define DEGREE (M_PI / 180)

static int by_angle(const void *first, const void *second) {
    const Direction *a = first, *b = second;
    return a->angle != b->angle ? (a->angle > b->angle) - (a->angle < b->angle) : a->view - b->view;
}

/* From the direction before `index` to it, round the period. */
static double gap_before(const Direction *directions, int views, int index, double period) {
    return index ? directions[index].angle - directions[index - 1].angle
                 : directions[0].angle + period - directions[views - 1].angle;
}

static int after_widest_gap(const Direction *directions, int views, double period) {
    int widest = 0;
    for (int i = 1; i < views; i++)
        if (gap_before(directions, views, i, period) > gap_before(directions, views, widest, period)) widest = i;
    return widest;
}

/* Starts after the widest gap, so that neither a half turn nor a group of equal directions is cut in two. */
Direction *sort_directions(const double *angles, int views, double period, Error *error) {
    Direction *directions = allocate(views, sizeof *directions, error);
    if (!directions) return NULL;
    for (int view = 0; view < views; view++)
        directions[view] = (Direction){angles[view] - period * floor(angles[view] / period), view};
    qsort(directions, (size_t)views, sizeof *directions, by_angle);
    const int start = after_widest_gap(directions, views, period);
    for (int i = 0; i < start; i++) directions[i].angle += period;
    qsort(directions, (size_t)views, sizeof *directions, by_angle);
    return directions;
}

typedef struct {
    int first, count;  /* of the sorted directions */
    double angle, gap; /* their mean, and from it to the next group */
} Group;

static int group_directions(const Direction *directions, int views, double period, Group *groups) {
    const double same_within = fmin(0.1 * period / views, 0.1 * DEGREE);
    int count = 0;
    for (int i = 0; i < views; i++) {
        if (count == 0 || directions[i].angle - directions[groups[count - 1].first].angle > same_within)
            groups[count++].first = i;
        Group *group = &groups[count - 1];
        group->angle += (directions[i].angle - group->angle) / ++group->count;
    }
    for (int i = 0; i < count; i++)
        groups[i].gap = (i + 1 < count ? groups[i + 1].angle : groups[0].angle + period) - groups[i].angle;
    return count;
}

/* The widest gap but a few. What is far wider than this is a wedge; the many wide gaps of a sparse stretch, or between
 * the clusters of several turns, are not. */
static double ordinary_gap(const Group *groups, int count) {
    enum { MOST_WEDGES = 8 };
    double widest[MOST_WEDGES + 1] = {0};
    for (int i = 0; i < count; i++) {
        double gap = groups[i].gap;
        for (int rank = 0; rank <= MOST_WEDGES; rank++) {
            const double displaced = fmin(widest[rank], gap);
            widest[rank] = fmax(widest[rank], gap);
            gap = displaced;
        }
    }
    return widest[count > 1 ? clamp_int(count / 4, 1, MOST_WEDGES) : 0];
}

/* What the views on both sides of a gap get of it: of a wedge, only an ordinary gap. */
static double credited_gap(double gap, double ordinary) {
    return gap > DEGREE && gap > 4.001 * ordinary ? ordinary : gap;
}

bool view_weights(const double *angles, int views, double period, double *weights, double *missing, Error *error) {
    Direction *directions = sort_directions(angles, views, period, error);
    Group *groups = allocate(views, sizeof *groups, error);
    const bool ok = directions && groups;
    const int count = ok ? group_directions(directions, views, period, groups) : 0;
    const double ordinary = ordinary_gap(groups, count);
    *missing = 0;
    for (int i = 0; i < count; i++) {
        const double after = credited_gap(groups[i].gap, ordinary),
                     before = credited_gap(groups[(i + count - 1) % count].gap, ordinary);
        *missing += groups[i].gap - after;
        for (int j = 0; j < groups[i].count; j++)
            weights[directions[groups[i].first + j].view] = (before + after) / 2 / groups[i].count;
    }
    free(directions);
    free(groups);
    return ok;
}

/* The widest gap follows the last group. */
bool covered_arc(const double *angles, int views, Arc *arc, Error *error) {
    Direction *directions = sort_directions(angles, views, 2 * M_PI, error);
    Group *groups = allocate(views, sizeof *groups, error);
    const bool ok = directions && groups;
    if (ok) {
        const int count = group_directions(directions, views, 2 * M_PI, groups);
        const double gap = groups[count - 1].gap, credited = credited_gap(gap, ordinary_gap(groups, count));
        *arc = (Arc){.start = groups[0].angle - credited / 2, .span = 2 * M_PI - (gap - credited)};
    }
    free(directions);
    free(groups);
    return ok;
}

/* The length that an arc of a turn has in common with the wedge after a group. */
static double in_wedge(const Group *group, double ordinary, double middle, double length) {
    const double wedge = group->gap - credited_gap(group->gap, ordinary);
    const double apart = fabs(remainder(middle - group->angle - group->gap / 2, 2 * M_PI));
    return fmax(fmin((wedge + length) / 2 - apart, fmin(wedge, length)), 0);
}

bool unopposed_shares(const double *angles, int views, double *shares, Error *error) {
    Direction *directions = sort_directions(angles, views, 2 * M_PI, error);
    Group *groups = allocate(views, sizeof *groups, error);
    const bool ok = directions && groups;
    const int count = ok ? group_directions(directions, views, 2 * M_PI, groups) : 0;
    const double ordinary = ordinary_gap(groups, count);
    for (int view = 0; view < views; view++) shares[view] = 0;
    for (const Group *wedge = groups; wedge < groups + count; wedge++)
        for (int i = 0; i < count && credited_gap(wedge->gap, ordinary) < wedge->gap; i++) {
            const double after = credited_gap(groups[i].gap, ordinary),
                         before = credited_gap(groups[(i + count - 1) % count].gap, ordinary);
            const double length = (before + after) / 2, opposite = groups[i].angle + (after - before) / 4 + M_PI;
            const double share = in_wedge(wedge, ordinary, opposite, length) / length;
            for (int j = 0; share > 1e-3 && j < groups[i].count; j++)
                shares[directions[groups[i].first + j].view] += share;
        }
    free(directions);
    free(groups);
    return ok;
}

bool widest_gap(const double *angles, int views, double period, double *degrees, Error *error) {
    Direction *directions = sort_directions(angles, views, period, error);
    if (!directions) return false;
    *degrees = gap_before(directions, views, 0, period) / DEGREE;
    free(directions);
    return true;
}

bool widest_gap_in_turn(const double *angles, int views, double *degrees, Error *error) {
    return widest_gap(angles, views, 2 * M_PI, degrees, error);
}

bool widest_step(const double *angles, int views, double *step, Error *error) {
    Direction *directions = sort_directions(angles, views, M_PI, error);
    Group *groups = allocate(views, sizeof *groups, error);
    const bool ok = directions && groups;
    const int count = ok ? group_directions(directions, views, M_PI, groups) : 0;
    const double ordinary = ordinary_gap(groups, count);
    *step = 0;
    for (int i = 0; i < count; i++) *step = fmax(*step, credited_gap(groups[i].gap, ordinary));
    free(directions);
    free(groups);
    return ok;
}

double turns_scanned(const double *angles, int views) {
    double advance = 0;
    for (int view = 1; view < views; view++) {
        const double step = remainder(angles[view] - angles[view - 1], 2 * M_PI);
        if (fabs(step) > 30 * DEGREE) return 0;
        advance += step;
    }
    return fabs(advance) / (2 * M_PI);
}
