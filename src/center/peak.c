/* Adds the rows' evidence along upright and slightly tilted lines, and takes the best line and its closest rival. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "center/axis.h"

static const double MAX_SLOPE = 0.05; /* about 3 degrees */
/* A tilted line has more ways to meet chance peaks, so it must do this much better than the upright one. */
static const double TILT_HANDICAP = 1.25, TILT_COST = 8;
enum { MAX_TILTS = 200 }; /* to each side */

static void add_along(const CenterSearch *search, const float *curves, Axis line, float *total) {
    const int centres = 2 * search->width;
    memset(total, 0, (size_t)centres * sizeof *total);
    for (int row = 0; row < search->row_count; row++) {
        const int offset = (int)lround(2 * line.slope * (search->rows[row] - line.row));
        const float *curve = curves + (int64_t)row * centres;
        for (int twice = max_int(0, -offset); twice < min_int(centres, centres - offset); twice++)
            total[twice] += curve[twice + offset];
    }
    const float *together = curves + (int64_t)search->row_count * centres;
    for (int twice = 0; line.slope == 0 && twice < centres; twice++)
        total[twice] = fmaxf(total[twice], together[twice]);
}

static int highest(const float *values, int count) {
    int best = 0;
    for (int i = 1; i < count; i++)
        if (values[i] > values[best]) best = i;
    return best;
}

/* A rival is parted from the peak by a valley of less than half its own height. */
static void find_rival(const float *total, int centres, int best, Peak *peak) {
    for (int direction = -1; direction <= 1; direction += 2) {
        float valley = total[best];
        for (int twice = best; twice >= 0 && twice < centres; twice += direction) {
            valley = fminf(valley, total[twice]);
            if (total[twice] < 2 * valley || total[twice] <= peak->rival_evidence) continue;
            peak->rival_center = twice / 2.0;
            peak->rival_evidence = total[twice];
        }
    }
}

static Axis best_line(const CenterSearch *search, const float *curves, float *total) {
    const int first = search->rows[0], last = search->rows[search->row_count - 1];
    const int tilts = min_int(MAX_TILTS, (int)(MAX_SLOPE * (last - first)));
    Axis best = {.row = (first + last) / 2.0};
    double most = -INFINITY;
    for (int tilt = -tilts; tilt <= tilts; tilt++) {
        const Axis line = {.row = best.row, .slope = tilt ? MAX_SLOPE * tilt / tilts : 0};
        add_along(search, curves, line, total);
        const double evidence = total[highest(total, 2 * search->width)];
        const double merit = tilt ? evidence / TILT_HANDICAP - TILT_COST : evidence;
        if (merit <= most) continue;
        most = merit;
        best = line;
    }
    return best;
}

bool find_peak(const Pairs *pairs, Pool *pool, Peak *peak, Error *error) {
    const CenterSearch *search = pairs->views->search;
    const int centres = 2 * search->width;
    float *total = allocate((int64_t)(search->row_count + 2) * centres, sizeof *total, error);
    const bool ok = total && weigh_evidence(pairs, pool, total + centres, error);
    if (ok) {
        *peak = (Peak){.axis = best_line(search, total + centres, total)};
        add_along(search, total + centres, peak->axis, total);
        const int best = highest(total, centres);
        peak->axis.center = best / 2.0;
        peak->evidence = total[best];
        find_rival(total, centres, best, peak);
    }
    free(total);
    return ok;
}
