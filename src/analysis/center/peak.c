/* Adds the rows' evidence along upright and slightly tilted lines, and takes the best line and its closest rival. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/center/axis.h"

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

/* The highest point from `first` up to `stop`. A rival is parted from it by a valley of under half its own height. */
static Peak peak_of(const float *curve, int first, int stop, Axis line) {
    const int best = first + highest(curve + first, stop - first);
    Peak peak = {.axis = {best / 2.0, line.row, line.slope}, .height = curve[best]};
    for (int direction = -1; direction <= 1; direction += 2) {
        float valley = curve[best];
        for (int twice = best; twice >= first && twice < stop; twice += direction) {
            valley = fminf(valley, curve[twice]);
            if (curve[twice] < 2 * valley || curve[twice] <= peak.rival_height) continue;
            peak.rival_center = twice / 2.0;
            peak.rival_height = curve[twice];
        }
    }
    return peak;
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

/* Details count only as far as the outlines agree. A tube's wobbling wall is its own mirror image, but is not all. */
static float credit(float outline) {
    const float share = (outline - 0.15F) / 0.7F;
    return share <= 0 ? 0 : fminf(1, share * share);
}

bool find_evidence_peak(const Pairs *pairs, const float *outlines, Pool *pool, Peak *peak, Error *error) {
    const CenterSearch *search = pairs->views->search;
    const int centres = 2 * search->width;
    const int64_t values = (int64_t)(search->row_count + 1) * centres;
    float *total = allocate(centres + values, sizeof *total, error);
    const bool ok = total && weigh_evidence(pairs, pool, total + centres, error);
    if (ok) {
        float *curves = total + centres;
        for (int64_t i = 0; i < values; i++) curves[i] *= credit(outlines[i]);
        const Axis line = best_line(search, curves, total);
        add_along(search, curves, line, total);
        *peak = peak_of(total, 0, centres, line);
    }
    free(total);
    return ok;
}

/* Only in the middle half of the detector: over a short overlap, any two outlines may agree. */
Peak find_outline_peak(const CenterSearch *search, const float *outlines) {
    const int width = search->width;
    const Axis upright = {.row = (search->rows[0] + search->rows[search->row_count - 1]) / 2.0};
    return peak_of(outlines + 2 * (int64_t)width * search->row_count, width / 2, 3 * width / 2, upright);
}

double outline_match(const CenterSearch *search, const float *outlines, Axis axis) {
    const int centres = 2 * search->width;
    double best = -1;
    for (int row = 0; row < search->row_count; row++) {
        const int twice = clamp_int((int)lround(2 * axis_column(axis, search->rows[row])), 0, centres - 1);
        best = fmax(best, outlines[(int64_t)row * centres + twice]);
    }
    return best;
}
