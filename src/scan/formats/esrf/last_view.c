/* The squared difference between two views k steps apart is noise + f(k), where f grows from f(0) = 0. Take
 *     neighbours: views 0 and 1, and the last two      seam: the last and view 0      wider: one step more than the
 * seam Then (neighbours - seam) - (wider - seam) / 2 has no part of the noise. It is f(1) / 2 if the last view repeats
 * the first, and -(f(2) - f(1)) / 2 if not. Differences are taken of logarithms, less their mean along the row, so that
 * neither the flat nor a beam that fades during the scan plays a part. */
#include "scan/formats/esrf/last_view.h"

#include <math.h>

#include "scan/sources.h"

enum { FIRST, SECOND, LAST_BUT_ONE, LAST, VIEWS, ROWS = 128, BINS = 128 };

/* For independent terms of either sign, a sum exceeds z times the root of their squares with a chance below
 * exp(-z^2 / 2). */
static const double SIGNIFICANT = 4;

/* False for a row with a bin that has no logarithm. */
static bool bin_logarithms(const float *line, int columns, int bins, double logarithms[BINS]) {
    double mean = 0;
    for (int bin = 0; bin < bins; bin++) {
        double sum = 0;
        for (int column = bin * columns / bins; column < (bin + 1) * columns / bins; column++) sum += line[column];
        logarithms[bin] = log(sum);
        mean += logarithms[bin] / bins;
    }
    for (int bin = 0; bin < bins; bin++) logarithms[bin] -= mean;
    return isfinite(mean);
}

static LastView judge(const float *pixels, int rows, int columns) {
    const int bins = min_int(columns, BINS);
    double sum = 0, squares = 0;
    for (int row = 0; row < rows; row++) {
        double p[VIEWS][BINS];
        bool usable = true;
        for (int view = 0; usable && view < VIEWS; view++)
            usable = bin_logarithms(pixels + (int64_t)(view * rows + row) * columns, columns, bins, p[view]);
        for (int b = 0; usable && b < bins; b++) {
            const double neighbours = pow(p[FIRST][b] - p[SECOND][b], 2) + pow(p[LAST][b] - p[LAST_BUT_ONE][b], 2);
            const double wider = pow(p[LAST][b] - p[SECOND][b], 2) + pow(p[LAST_BUT_ONE][b] - p[FIRST][b], 2);
            const double seam = 2 * pow(p[LAST][b] - p[FIRST][b], 2);
            const double term = (neighbours - seam) - (wider - seam) / 2;
            sum += term;
            squares += term * term;
        }
    }
    return fabs(sum) <= SIGNIFICANT * sqrt(squares) ? LAST_VIEW_UNCLEAR
           : sum > 0                                ? LAST_VIEW_REPEATS
                                                    : LAST_VIEW_DIFFERS;
}

bool compare_last_view(const Scan *scan, LastView *verdict, Error *error) {
    const Stack *stack = views_of(scan)->stack;
    const int rows = min_int(stack->lines, ROWS), last = stack->planes - 1;
    *verdict = LAST_VIEW_UNCLEAR;
    if (stack->planes < 2 * VIEWS) return true;
    const Pick planes[VIEWS] = {{0, FIRST}, {1, SECOND}, {last - 1, LAST_BUT_ONE}, {last, LAST}};
    Pick lines[ROWS];
    for (int i = 0; i < rows; i++) lines[i] = (Pick){(2 * i + 1) * stack->lines / (2 * rows), i};
    const int64_t line_bytes = stack->columns * (int64_t)sizeof(float);
    ReadPlan plan = {.task_bytes = MEBIBYTE};
    float *pixels = heap_allocate(&plan.heap, (int64_t)VIEWS * rows, (size_t)line_bytes, error);
    const StackRead read = {.planes = {planes, VIEWS, rows * line_bytes},
                            .lines = {lines, rows, line_bytes},
                            .columns = stack->columns,
                            .type = PIXEL_FLOAT32,
                            .pixels = (uint8_t *)pixels};
    const bool ok = pixels && read_plan_add(&plan, stack, &read, error) &&
                    read_plan_run(&plan, &scan->sources->decoders, NULL, error);
    if (ok) *verdict = judge(pixels, rows, stack->columns);
    read_plan_release(&plan);
    return ok;
}
