/* Which views, rows and columns of the scan a run uses. */
#pragma once

#include "base/heap.h"
#include "base/span.h"
#include "scan/scan.h"

typedef struct {
    int views;
    int *frames;                      /* per view, its number in the scan */
    double *angles;                   /* radians, with the offset */
    double *shifts, *vertical_shifts; /* unbinned pixels; zeros without any */
    int binning;
    int view_binning;        /* 1, except in a volume, whose views are the lines of its slices */
    int binned_rows;         /* of the whole detector */
    int first_column, width; /* unbinned; binned */
    int slices, row_step;
    int *slice_rows; /* binned detector rows, ascending */
} Selection;

bool selection_make(const Settings *settings, const Scan *scan, Selection *selection, Heap *heap,
                    Error *error) MUST_CHECK;

/* The detector's columns that are in use. */
static inline Span selection_columns(const Selection *selection) {
    return (Span){selection->first_column, selection->first_column + selection->width * selection->binning};
}

/* From a column of the detector to one of the cropped and binned sinogram. */
static inline double sinogram_column(const Selection *selection, double column) {
    return (column - selection->first_column + 0.5) / selection->binning - 0.5;
}

bool selection_moves_vertically(const Selection *selection);

/* `range` within 0 to `count`, or STATUS_USAGE naming `key` if it is empty or reaches past the `things`. */
bool resolve_range(Range range, int count, const char *key, const char *things, Span *span, Error *error) MUST_CHECK;
