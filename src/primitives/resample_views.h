/* Makes a few views for each cell from the many of the slice, with nearly the same backprojection within that cell.
 * Compiled as C and as CUDA C++.
 *
 * Each view is first shifted onto the cell's bins, so that the cell's middle falls on a fixed one. A pixel r from the
 * middle then moves by at most r pixels for a radian. So what it reads of a view changes slowly with the direction in
 * which that view is backprojected, and can be interpolated from a grid of about pi r directions in a half turn. Each
 * view is thus shared among the four nearest directions of that grid. Both steps are cubic convolutions. */
#pragma once

#include <math.h>

#include "primitives/cells.h"
#include "primitives/packed_views.h"

enum { CUBIC_TAPS = 4 };

typedef struct {
    Ray ray;
    int slot;
    int step;                 /* 1, or -1 if it looks the opposite way to its directions */
    float shares[CUBIC_TAPS]; /* of successive directions */
} SharedView;

/* Both buffers hold all their slots at once, and have the same scales. The tables are in device memory. */
typedef struct {
    PackedViews in, out;
    int slices;
    Cells cells;
    Rectangle area;
    Circle circle;           /* cells with no pixel in it are skipped */
    const SharedView *views; /* by direction */
    /* For each direction, and one more: the first view whose shares start there or later. The fillers of `out` count as
     * directions after the last, in which no view has a share. */
    const int *first_views;
    const int *slots; /* of each direction */
} ResampleViewsJob;

/* Keys's weights of samples -1 to 2, for a point at `fraction`. Their magnitudes sum to at most CUBIC_GAIN. */
#define CUBIC_GAIN 1.25
SHARED_INLINE void cubic_weights(float fraction, float weights[CUBIC_TAPS]) {
    const float rest = 1 - fraction, both = 0.5F * fraction * rest;
    weights[0] = -both * rest;
    weights[1] = rest + both * (2 - 3 * fraction);
    weights[2] = fraction + both * (2 - 3 * rest);
    weights[3] = -both * fraction;
}

/* Where a view starts for a cell. The cell's first bin lies `fraction` past the view's bin first + step. */
typedef struct {
    int first, step;
    float fraction;
} ViewShift;

SHARED_INLINE ViewShift shift_to_cell(const SharedView *view, Cells cells, Rectangle pixels) {
    const double half = (cells.side - 1) / 2.0;
    const double middle =
        view->ray.origin + (pixels.x.first + half) * view->ray.dx + (pixels.y.first + half) * view->ray.dy;
    const double start = view->step * middle - cells.bins * CELL_BIN_PIXELS / 2, below = floor(start);
    const ViewShift shift = {view->step * ((int)below - 1), view->step, (float)(start - below)};
    return shift;
}

/* Group g of a cell's bins reads GROUP_READS of the view's, from first + step GROUP_PIXELS g on. Its bin i is the sum
 * over t of taps[i][t] times read first_read(i) + t. One more tap than a cubic has lets that serve every fraction. */
enum { SHIFT_TAPS = CUBIC_TAPS + 1, GROUP_READS = GROUP_PIXELS + CUBIC_TAPS };

SHARED_INLINE int first_read(int bin) {
    return bin * GROUP_PIXELS / GROUP_BINS;
}

SHARED_INLINE void shift_taps(float fraction, float taps[GROUP_BINS][SHIFT_TAPS]) {
    for (int bin = 0; bin < GROUP_BINS; bin++) {
        const float place = fraction + (float)(bin * CELL_BIN_PIXELS - first_read(bin));
        const int later = bin > 0 && place >= 1;
        taps[bin][0] = taps[bin][CUBIC_TAPS] = 0;
        cubic_weights(place - (float)later, taps[bin] + later);
    }
}

/* A cell may overhang the filtered bins by far. Their end values continue there. */
SHARED_INLINE int filtered_bin(const PackedViews *packed, int bin) {
    return clamp_int(bin, BIN_MARGIN, packed->stride - BIN_MARGIN - 1);
}
