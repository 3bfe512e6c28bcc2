#include "methods/iterative/projection.h"

#include "base/fft_length.h"
#include "geometry/angles.h"
#include "methods/chunks.h"

enum { WINDOW_POINTS = 1 << 14 };

/* Above `level`, the views are too far apart to overlap in the spectrum, and the ramp would weigh each more than once.
 * Held level from there on, it keeps the norm of A'FA near 1.5 for any angles. */
static bool make_filter(Projection *projection, const Geometry *geometry, Heap *heap, Error *error) {
    static const ReconstructionSettings plain = {.filter = FILTER_RAMP, .cutoff = 1, .padding = PADDING_ZERO};
    const Column window = {.values = heap_allocate(heap, WINDOW_POINTS, sizeof(double), error), .count = WINDOW_POINTS};
    double step;
    if (!window.values || !widest_step(geometry->angles, geometry->views, &step, error)) return false;
    const double level = projection->level = fmin(1 / (step * projection->columns), 0.5);
    for (int i = 0; i < WINDOW_POINTS; i++) window.values[i] = i ? fmin(1, 2 * level * (WINDOW_POINTS - 1) / i) : 1;
    const RampShape shape = {.settings = &plain, .window = &window, .columns = projection->columns};
    return ramp_filter_create(&shape, (Span){0, shape.columns}, &projection->ramp, heap, error);
}

/* The two sides of a half acquisition count as two views of half the angle. */
static double view_angle(const Geometry *geometry, int view) {
    return geometry->weights[view] / (geometry->overlap.direction != 0 ? 2 : 1);
}

static double view_weight(const Projection *projection, const Geometry *geometry, bool filtered, int view) {
    return (filtered ? view_angle(geometry, view) : 1) / ray_spacing(&projection->table.rays[view]);
}

/* The largest weight goes into the scale, which keeps 16-bit floats in range. */
static bool weigh_views(Projection *projection, const Geometry *geometry, bool filtered, Heap *heap, Error *error) {
    ViewWeight *weights = heap_allocate(heap, geometry->views, sizeof *weights, error);
    if (!weights) return false;
    double largest = 0;
    for (int view = 0; view < geometry->views; view++) {
        largest = fmax(largest, view_weight(projection, geometry, filtered, view));
        projection->covered += view_angle(geometry, view);
    }
    for (int view = 0; view < geometry->views; view++)
        weights[view] =
            (ViewWeight){.view = view, .weight = (float)(view_weight(projection, geometry, filtered, view) / largest)};
    projection->table.weights = weights;
    projection->table.scale = (float)largest;
    return true;
}

bool projection_create(Projection *projection, const Geometry *geometry, ProjectionShape shape, Heap *heap,
                       Error *error) {
    const int views = geometry->views, size = shape.size;
    Ray *on_bins = heap_allocate(heap, views, sizeof(Ray), error),
        *on_columns = heap_allocate(heap, views, sizeof(Ray), error);
    if (!on_bins || !on_columns) return false;
    const Circle circle = {
        .twice_x = size - 1, .twice_y = size - 1, .squared_diameter = shape.round ? (int64_t)size * size : INT64_MAX};
    Geometry field = *geometry;
    field.grid = (Grid){.size = size, .width = size, .height = size, .mask = circle, .computed = circle};
    const Span bins = parallel_rays(&field, on_bins), used = shape.filtered ? bins : (Span){0, field.columns};
    for (int view = 0; view < views; view++) {
        on_columns[view] = on_bins[view];
        on_columns[view].origin -= used.first;
        on_bins[view].origin += BIN_MARGIN - bins.first;
    }
    const int columns = span_length(used);
    const bool half = shape.allows_half;
    *projection = (Projection){
        .size = size,
        .circle = circle,
        .views = views,
        .columns = columns,
        .first_column = used.first,
        .table = {.views = views, .bins = span_length(bins), .rays = on_bins, .gain = 1, .allows_half = half},
        .rays = {.size = size, .views = views, .columns = columns, .rays = on_columns, .allows_half = half},
        .pack = {.views = views, .columns = columns, .first_column = bins.first - used.first}};
    return weigh_views(projection, geometry, shape.filtered, heap, error) &&
           (!shape.filtered || make_filter(projection, geometry, heap, error));
}

void projection_reserve(Projection *projection, int slab, Arena *arena) {
    const Backend *backend = arena->device->backend;
    const RampFilter *ramp = &projection->ramp;
    const int64_t pair_bytes = 2 * sizeof(float);
    FilterJob *pack = &projection->pack, *filter = &projection->filter;
    projection->table.slices = projection->rays.slices = slab;
    pack->length = ramp->length ? ramp->length : fast_fft_length(projection->table.bins);
    pack->out = backend->reserve_views(&projection->table, arena);
    pack->scratch = arena_zeros(arena, backend->filter_scratch(arena->device, pack));
    projection->projector = backend->reserve_projector(&projection->rays, arena);
    if (!ramp->length) return;
    *filter = *pack;
    filter->response = arena_copy(arena, ramp->response, ramp->length * pair_bytes);
    filter->ends = arena_copy(arena, ramp->ends, projection->columns * pair_bytes);
    filter->slots = (Span){0, filter->out.slots};
}

Planes projection_slices(const Projection *projection, int capacity, Arena *arena) {
    return arena_zeroed_planes(arena, capacity, projection->size, slice_pitch(projection->size));
}

Planes projection_sinograms(const Projection *projection, int capacity, Arena *arena) {
    return arena_zeroed_planes(arena, capacity, projection->views, projection->columns);
}

bool project_forward(const Projection *projection, Device *device, Span slices, Planes in, Planes out, Error *error) {
    const Backend *backend = device->backend;
    const ProjectJob job = {.projector = projection->projector,
                            .in = in,
                            .out = out,
                            .slices = slices,
                            .size = projection->size,
                            .views = projection->views,
                            .columns = projection->columns,
                            .circle = projection->circle};
    return backend->enter(device, "project", error) && backend->project(device, &job, error) &&
           backend->enter(device, "solve", error);
}

bool project_back(const Projection *projection, Device *device, Span slices, Planes in, Planes out, Error *error) {
    FilterJob pack = projection->pack;
    pack.in = in;
    pack.sinograms = slices;
    const BackprojectJob sum = {.slices = slices,
                                .out = out,
                                .area = {{0, projection->size}, {0, projection->size}},
                                .circle = projection->circle,
                                .weights = WEIGHTS_JOSEPH};
    return filter_and_backproject(device, pack, sum, error) && device->backend->enter(device, "solve", error);
}

bool precondition(const Projection *projection, Device *device, Span slices, Planes in, Planes out, Error *error) {
    const Backend *backend = device->backend;
    FilterJob filter = projection->filter;
    filter.in = in;
    filter.sinograms = slices;
    filter.unpacked = out;
    return backend->enter(device, "precondition", error) && backend->filter(device, &filter, error) &&
           backend->enter(device, "solve", error);
}
