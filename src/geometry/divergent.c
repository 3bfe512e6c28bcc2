#include "geometry/divergent.h"

#include <math.h>

/* More than the backprojectors' float arithmetic may misplace a voxel. */
static const double ROUNDING = 0.05;

double grid_radius(const Grid *grid) {
    const Circle *circle = &grid->computed;
    const double across = fmax(circle->twice_x, 2 * (grid->width - 1) - circle->twice_x),
                 down = fmax(circle->twice_y, 2 * (grid->height - 1) - circle->twice_y);
    return fmin(hypot(across, down), sqrt((double)circle->squared_diameter)) / 2;
}

/* The first (side -1) or last (side 1) position, in rows, on which the slice at the height of `row` falls. */
static double outermost_row(const Divergence *beam, int row, int side) {
    const double z = row - beam->center_row, outward = side * z > 0 ? 1 : -1;
    const double magnification = 1 / (1 - outward * beam->radius * beam->inverse_source);
    return beam->center_row + magnification * z * cos(beam->lean) + side * beam->radius * fabs(sin(beam->lean));
}

/* The detector's nearest row stands in for those beyond it, so there is always one. */
static Span rows_of(const Geometry *geometry, Box voxels) {
    const int *rows = geometry->grid.slice_rows;
    const double top = outermost_row(&geometry->divergence, rows[voxels.slices.first], -1) - ROUNDING,
                 bottom = outermost_row(&geometry->divergence, rows[voxels.slices.end - 1], 1) + ROUNDING;
    return (Span){clamp_int((int)floor(top), 0, geometry->rows - 1),
                  clamp_int((int)floor(bottom) + 2, 1, geometry->rows)};
}

const Beam DIVERGENT_BEAM = {.rows = rows_of};

/* The outermost ray touches the circle of the voxels. */
Span divergent_columns(const Geometry *geometry) {
    const Divergence *beam = &geometry->divergence;
    const double reach = beam->radius / sqrt(1 - pow(beam->radius * beam->inverse_source, 2)) + ROUNDING;
    double lowest = INFINITY, highest = -INFINITY;
    for (int view = 0; view < geometry->views; view++) {
        lowest = fmin(lowest, geometry->centers[view] - reach);
        highest = fmax(highest, geometry->centers[view] + reach);
    }
    return (Span){(int)floor(lowest), (int)floor(highest) + 2};
}

Span divergent_whole_rows(const Geometry *geometry) {
    Span rows = {0, geometry->rows};
    while (rows.first < rows.end && outermost_row(&geometry->divergence, rows.first, -1) < -0.5) rows.first++;
    while (rows.first < rows.end && outermost_row(&geometry->divergence, rows.end - 1, 1) > geometry->rows - 0.5)
        rows.end--;
    return rows;
}
