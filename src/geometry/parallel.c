#include "geometry/parallel.h"

#include <math.h>

static Span rows_of(const Geometry *geometry, Box voxels) {
    const int *rows = geometry->grid.slice_rows;
    return (Span){rows[voxels.slices.first], rows[voxels.slices.end - 1] + 1};
}

const Beam PARALLEL_BEAM = {.rows = rows_of};

/* Rays along an axis must be exactly so, or nearest-neighbour ties would fall either way. */
static double snapped(double value) {
    return fabs(value) < 1e-12 ? 0 : value;
}

/* u = centre + x cos + y sin, where y runs up and the slice's rows run down. */
Span parallel_rays(const Geometry *geometry, Ray *rays) {
    const Grid *grid = &geometry->grid;
    const double radius = sqrt((double)grid->computed.squared_diameter) / 2;
    double lowest = INFINITY, highest = -INFINITY;
    for (int view = 0; view < geometry->views; view++) {
        const double center = geometry->centers[view];
        const double dx = snapped(cos(geometry->angles[view])), dy = snapped(-sin(geometry->angles[view]));
        const double origin = center - (grid->mask.twice_x * dx + grid->mask.twice_y * dy) / 2;
        const double across = (grid->width - 1) * dx, down = (grid->height - 1) * dy;
        lowest = fmin(lowest, fmax(center - radius, origin + fmin(across, 0) + fmin(down, 0)));
        highest = fmax(highest, fmin(center + radius, origin + fmax(across, 0) + fmax(down, 0)));
        rays[view] = (Ray){.origin = origin, .dx = dx, .dy = dy};
    }
    return (Span){(int)floor(lowest), (int)floor(highest) + 2};
}
