/* Backprojection in two levels: each cell of the slice gets a few views of its own, and is backprojected from those.
 *
 * With V views of a slice of N pixels and cells of side T, the first level costs N^2 V / T and the second N^2 T, where
 * the direct sum costs N^2 V. primitives/resample_views.h says why few views suffice. */
#pragma once

#include "backend/arena.h"

typedef struct {
    Cells cells;
    int corner_x, corner_y; /* of the region in the whole slice, on whose grid the cells lie */
    int views;
    SharedView *shared; /* with each view's number in place of its slot */
    int *first_views;   /* one more than there are directions */
    ViewTable directions;
    /* A worker's own. */
    int batch_side; /* in pixels: the square of cells whose views are held at once */
    ResampleViewsJob resample;
} TwoLevels;

/* A RampEmphasis, which makes up for the difference between these interpolations and the direct sum's. */
double two_levels_emphasis(double frequency, double window_at_nyquist);

/* The side of a cell, or 0 where the direct sum is about as quick. It is the same on every back end. */
int two_levels_cell_side(const Geometry *geometry);

/* In place of parallel_rays(). The rays count pixels from the corner of the whole slice. */
Span two_levels_rays(const Geometry *geometry, Ray *rays);

/* `views` is complete and has those rays. Its scale is changed. */
bool two_levels_create(TwoLevels *self, const Geometry *geometry, ViewTable *views, Heap *heap,
                       Error *error) MUST_CHECK;

/* Returns the buffer for the filtered views. */
PackedViews two_levels_reserve(TwoLevels *self, const Grid *grid, ViewTable views, Arena *arena);

/* As filter_and_backproject(). */
bool two_levels_run(const TwoLevels *self, Device *device, FilterJob filter, BackprojectJob sum,
                    Error *error) MUST_CHECK;
