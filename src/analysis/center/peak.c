#include "analysis/center/peak.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/center/correlation.h"
#include "analysis/center/thresholds.h"

enum { MAX_TILTS = 200 }; /* to each side */

static AxisLine expected_line(const Views *views) {
    return (AxisLine){.row = (views->search->rows[0] + views->search->rows[views->row_count - 1]) / 2.0,
                      .slope = views->search->slope};
}

/* In half columns. */
static int offset_in_row(const Views *views, AxisLine line, int row) {
    return (int)lround(2 * line.slope * (views->search->rows[row] - line.row));
}

/* Adds the rows' curves along every line that is parallel to `line`. */
static void add_along(const Views *views, const float *curves, AxisLine line, float *total) {
    const int centres = 2 * views->width;
    memset(total, 0, (size_t)centres * sizeof *total);
    for (int row = 0; row < views->row_count; row++) {
        const int offset = offset_in_row(views, line, row);
        const float *curve = curves + (int64_t)row * centres;
        for (int twice = max_int(0, -offset); twice < min_int(centres, centres - offset); twice++)
            total[twice] += curve[twice + offset];
    }
}

static int highest(const float *values, int count) {
    int best = 0;
    for (int i = 1; i < count; i++)
        if (values[i] > values[best]) best = i;
    return best;
}

/* The highest point from `first` up to `stop`. A rival is parted from it by a valley of under half its own height. */
static Peak peak_of(const float *curve, int first, int stop, AxisLine line) {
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

static Peak peak_at_best_tilt(const Views *views, const float *curves, float *total) {
    const int height = views->search->rows[views->row_count - 1] - views->search->rows[0];
    const int tilts = min_int(MAX_TILTS, (int)(MOST_SLOPE * height));
    AxisLine line = expected_line(views), best = line;
    double most = -INFINITY;
    for (int tilt = -tilts; tilt <= tilts; tilt++) {
        line.slope = views->search->slope + (tilt ? MOST_SLOPE * tilt / tilts : 0);
        add_along(views, curves, line, total);
        const double likelihood = total[highest(total, 2 * views->width)];
        const double merit = tilt ? likelihood / TILT_HANDICAP - TILT_COST : likelihood;
        if (merit <= most) continue;
        most = merit;
        best = line;
    }
    add_along(views, curves, best, total);
    return peak_of(total, 0, 2 * views->width, best);
}

/* Details count only as far as the outlines agree: a tube's wobbling wall mirrors itself, but only in its details. */
static float detail_weight(float outline) {
    const double share = (outline - NO_OUTLINE) / (SURE_OUTLINE - NO_OUTLINE);
    return share <= 0 ? 0 : (float)fmin(1, share * share);
}

bool find_detail_peak(const Pairs *pairs, const float *outlines, Pool *pool, Peak *peak, Error *error) {
    const int64_t centres = 2 * (int64_t)pairs->views->width;
    float *total = allocate(centres, sizeof *total, error);
    float *curves = total ? correlate_details(pairs, pool, error) : NULL;
    const bool ok = curves != NULL;
    for (int64_t i = 0; ok && i < pairs->views->row_count * centres; i++) curves[i] *= detail_weight(outlines[i]);
    if (ok) *peak = peak_at_best_tilt(pairs->views, curves, total);
    free(curves);
    free(total);
    return ok;
}

/* Rows are weighted by their squared contrast. Only the middle half of the detector is searched: over a short overlap,
 * any two outlines may agree. */
bool find_outline_peak(const Views *views, const float *outlines, Peak *peak, Error *error) {
    const int64_t centres = 2 * (int64_t)views->width;
    float *mean = allocate(centres, sizeof *mean, error);
    if (!mean) return false;
    const AxisLine line = expected_line(views);
    double total = 0;
    for (int row = 0; row < views->row_count; row++) total += pow(views->summaries[row].contrast, 2);
    for (int row = 0; total > 0 && row < views->row_count; row++) {
        const float weight = (float)(pow(views->summaries[row].contrast, 2) / total);
        const int offset = offset_in_row(views, line, row);
        for (int twice = max_int(0, -offset); twice < centres - max_int(offset, 0); twice++)
            mean[twice] += weight * outlines[row * centres + twice + offset];
    }
    *peak = peak_of(mean, views->width / 2, 3 * views->width / 2, line);
    free(mean);
    return true;
}

double outline_match(const Views *views, const float *outlines, AxisLine axis) {
    double best = -1;
    for (int row = 0; row < views->row_count; row++) {
        const int twice = views_nearest_twice(views, axis_column(axis, views->search->rows[row]));
        best = fmax(best, outlines[2 * (int64_t)views->width * row + twice]);
    }
    return best;
}
