#include "analysis/center/extrapolation.h"

#include <math.h>

enum { MAX_TERMS = 2 * SEAM_DEGREES + 1 };

typedef struct {
    double terms[MAX_TERMS]; /* means over its views of 1, t, t^2, ...; the last term is the step */
    double weight;
    int views;
} Bin;

static double distance_to_seam(const Direction *order, const Seam *seam, int side, int places) {
    return order[seam_position(seam, side, places)].angle - seam->angle[side];
}

/* The weights fall off linearly, so that fast features fade from a long fit instead of leaving a ghost. */
static Bin describe_bin(const Direction *order, const Seam *seam, int side, int bin, int bins, int terms) {
    const int first = seam_bin_start(bin), stop = seam_bin_start(bin + 1), all = seam_bin_start(bins);
    const double reach = distance_to_seam(order, seam, 1, all - 1) - distance_to_seam(order, seam, 0, all - 1);
    Bin described = {.views = stop - first, .weight = (stop - first) * (1 - (first + stop) / (2.0 * all))};
    for (int places = first; places < stop; places++) {
        const double t = 2 * distance_to_seam(order, seam, side, places) / reach;
        double power = 1;
        for (int term = 0; term + 1 < terms; term++) {
            described.terms[term] += power / described.views;
            power *= t;
        }
    }
    described.terms[terms - 1] = side ? -0.5 : 0.5;
    return described;
}

/* Solves normal x = (0, ..., 0, 1) for a positive definite matrix; false if it is nearly singular. */
static bool solve_for_last(double normal[MAX_TERMS][MAX_TERMS], int terms, double x[MAX_TERMS]) {
    for (int pivot = 0; pivot < terms; pivot++) {
        if (!(normal[pivot][pivot] > 1e-9 * normal[0][0])) return false;
        for (int row = pivot + 1; row < terms; row++) {
            const double factor = normal[row][pivot] / normal[pivot][pivot];
            for (int column = pivot; column < terms; column++) normal[row][column] -= factor * normal[pivot][column];
        }
    }
    for (int row = terms - 1; row >= 0; row--) {
        double rest = row == terms - 1;
        for (int column = row + 1; column < terms; column++) rest -= normal[row][column] * x[column];
        x[row] = rest / normal[row][row];
    }
    return true;
}

/* Degrees 1, 3 and 5: even powers hardly affect the step, as the two sides are nearly symmetric. */
Extrapolation fit_extrapolation(const Direction *order, const Seam *seam, int bins, int index) {
    const int used = index / SEAM_DEGREES + 1, terms = 2 * (index % SEAM_DEGREES) + 3;
    if (used > bins || 2 * used < terms) return (Extrapolation){0};
    Bin described[2 * SEAM_BINS];
    double normal[MAX_TERMS][MAX_TERMS] = {{0}}, x[MAX_TERMS] = {0};
    for (int i = 0; i < 2 * used; i++) {
        const Bin bin = described[i] = describe_bin(order, seam, i % 2, i / 2, used, terms);
        for (int row = 0; row < terms; row++)
            for (int column = 0; column < terms; column++)
                normal[row][column] += bin.weight * bin.terms[row] * bin.terms[column];
    }
    if (!solve_for_last(normal, terms, x)) return (Extrapolation){0};
    Extrapolation fit = {.bins = used};
    for (int i = 0; i < 2 * used; i++) {
        double weight = 0;
        for (int term = 0; term < terms; term++) weight += described[i].weight * described[i].terms[term] * x[term];
        fit.weights[i % 2][i / 2] = (float)(i % 2 ? -weight : weight);
        fit.noise_gain += weight * weight / described[i].views;
    }
    return fit;
}
