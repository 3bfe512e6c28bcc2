#include "analysis/geometry/span_step.h"

#include <math.h>

#include "analysis/geometry/variance.h"
#include "geometry/angles.h"

static double distance_between(const Sinograms *sinograms, int view, int other) {
    double sum = 0;
    for (int row = 0; row < sinograms->row_count; row++)
        sum += variances_between(sinograms_line(sinograms, row, view), sinograms_line(sinograms, row, other),
                                 span_length(sinograms->columns), 1);
    return sum;
}

/* Distances grow as noise + steps squared. From the last view to the first two they are 0 and 1 steps if it repeats the
 * first, and else 1 and 2. */
static bool ends_with_first_view(const Sinograms *sinograms) {
    const int last = sinograms->views - 1;
    const double step = distance_between(sinograms, 0, 1), to_first = distance_between(sinograms, last, 0);
    return step - to_first > (distance_between(sinograms, last, 1) - to_first) / 2;
}

double span_step_deg(const Sinograms *sinograms, double factor) {
    const int *frames = sinograms->input->selection.frames, last = sinograms->views - 1;
    const int steps = frames[sinograms->places[last]] - frames[sinograms->places[0]];
    const double span = 360 * turns_scanned(sinograms->angles, sinograms->views) * factor, halves = round(span / 180);
    const double *stated = sinograms->input->scan->angles; /* geometry.reverse_angles applies to the step as well */
    const int *places = sinograms->places;
    const double sense =
        copysign(1, remainder(stated[frames[places[last / 8 + 1]]] - stated[frames[places[0]]], 2 * M_PI));
    if (fabs(span / (180 * halves) - 1) > 0.02 + 1.0 / steps) return sense * span / steps;
    return sense * 180 * halves / (steps + !(fmod(halves, 2) == 0 && ends_with_first_view(sinograms)));
}
