/* The projector A of a square field about the axis, its transpose, and the filter F that makes A'FA nearly the
 * identity. Slice i has sinogram i. */
#pragma once

#include "backend/arena.h"
#include "geometry/geometry.h"
#include "methods/ramp_filter.h"

typedef struct {
    int size;
    bool round; /* only a disc of the field is used */
    /* Its sinograms have every ray through the field, not only the detector's. It has F, and the transpose multiplies
     * each view by the angle that it stands for. */
    bool filtered;
    bool allows_half;
} ProjectionShape;

typedef struct {
    int size;
    Circle circle; /* the field's pixels outside it stay 0 */
    int views, columns;
    int first_column; /* the detector's column under the sinograms' first */
    double level;     /* the frequency, in cycles a pixel, from which F is level */
    double covered;   /* the angle that all views stand for: pi, or less with a missing wedge */

    ViewTable table;
    ProjectorTable rays;
    RampFilter ramp;
    FilterJob pack, filter;
    Projector projector;
} Projection;

/* Of the geometry it takes the views, and not the grid. */
bool projection_create(Projection *projection, const Geometry *geometry, ProjectionShape shape, Heap *heap,
                       Error *error) MUST_CHECK;

/* For jobs of up to `slab` slices. */
void projection_reserve(Projection *projection, int slab, Arena *arena);

/* Zeroed buffers. */
Planes projection_slices(const Projection *projection, int capacity, Arena *arena);
Planes projection_sinograms(const Projection *projection, int capacity, Arena *arena);

static inline Extent projection_pixels(const Projection *projection, Span slices) {
    return (Extent){.planes = slices, .lines = projection->size, .columns = projection->size};
}

static inline Extent projection_rays(const Projection *projection, Span slices) {
    return (Extent){.planes = slices, .lines = projection->views, .columns = projection->columns};
}

/* out = A in; out = A' in; out = F in. Later work is timed as a solver's own. */
bool project_forward(const Projection *projection, Device *device, Span slices, Planes in, Planes out,
                     Error *error) MUST_CHECK;
bool project_back(const Projection *projection, Device *device, Span slices, Planes in, Planes out,
                  Error *error) MUST_CHECK;
bool precondition(const Projection *projection, Device *device, Span slices, Planes in, Planes out,
                  Error *error) MUST_CHECK;
