#include "geometry/geometry.h"

#include "base/order.h"

bool geometry_list_sinograms(Geometry *geometry, Heap *heap, Error *error) {
    int *rows = heap_allocate(heap, geometry->rows, sizeof *rows, error), count = 0;
    if (!rows) return false;
    for (int slice = 0, row = 0; slice < geometry->grid.slices; slice++) {
        const Span seen = geometry->beam->rows(geometry, (Box){grid_area(&geometry->grid), {slice, slice + 1}});
        for (row = max_int(row, seen.first); row < seen.end; row++) rows[count++] = row;
    }
    geometry->sinogram_rows = rows;
    geometry->sinograms = count;
    return true;
}

Footprint geometry_footprint(const Geometry *geometry, Box voxels) {
    const Span rows = geometry->beam->rows(geometry, voxels);
    return (Footprint){.views = {0, geometry->views},
                       .sinograms = {count_below(geometry->sinogram_rows, geometry->sinograms, rows.first),
                                     count_below(geometry->sinogram_rows, geometry->sinograms, rows.end)}};
}
