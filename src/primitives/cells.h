/* Squares of pixels that each have views of their own. Compiled as C and as CUDA C++.
 *
 * The cells lie on a grid from pixel (0, 0). Those that an area meets are numbered row by row, and in a packed view
 * their bins follow each other in that order. */
#pragma once

#include "geometry/shapes.h"

/* Every backprojector's tiles fit into a cell whose side is a multiple of this. */
enum { CELL_MULTIPLE = 96 };

/* A cell's views have GROUP_BINS bins for every GROUP_PIXELS pixels. Bins a whole pixel apart would alias the finest
 * detail, which shows as streaks along sharp edges. Closer ones would not fit the tensor cores' 8 bins for a patch. */
enum { GROUP_BINS = 4, GROUP_PIXELS = 3 };
#define CELL_BIN_PIXELS ((double)GROUP_PIXELS / GROUP_BINS)

typedef struct {
    int side;
    int bins; /* of one cell in one view: whole groups, with the cell's middle at bins / 2 */
} Cells;

/* The columns and rows of cells that an area meets. */
SHARED_INLINE Rectangle cells_met(Cells cells, Rectangle area) {
    const Rectangle met = {{area.x.first / cells.side, divide_up(area.x.end, cells.side)},
                           {area.y.first / cells.side, divide_up(area.y.end, cells.side)}};
    return met;
}

SHARED_INLINE int cell_count(Cells cells, Rectangle area) {
    const Rectangle met = cells_met(cells, area);
    return span_length(met.x) * span_length(met.y);
}

SHARED_INLINE int cell_of_pixel(Cells cells, Rectangle area, int x, int y) {
    const Rectangle met = cells_met(cells, area);
    return (y / cells.side - met.y.first) * span_length(met.x) + x / cells.side - met.x.first;
}

/* All of a cell's pixels, also those outside the area. */
SHARED_INLINE Rectangle pixels_of_cell(Cells cells, Rectangle area, int cell) {
    const Rectangle met = cells_met(cells, area);
    const int x = (met.x.first + cell % span_length(met.x)) * cells.side;
    const int y = (met.y.first + cell / span_length(met.x)) * cells.side;
    const Rectangle pixels = {{x, x + cells.side}, {y, y + cells.side}};
    return pixels;
}
