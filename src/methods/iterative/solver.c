#include "methods/iterative/solver.h"

#include "base/fft_length.h"
#include "base/stop.h"
#include "methods/chunks.h"
#include "methods/iterative/crop.h"
#include "methods/iterative/sums.h"

/* The field holds the detector's own and the slices that were asked for, and its pixels are theirs. A disc has a
 * margin, where a small offset in the data can pile up unseen. */
static void choose_field(Solver *solver, const Method *method, bool round) {
    const Grid *grid = &method->geometry->grid;
    const int given = isnan(method->values->field_size) ? 0 : (int)method->values->field_size;
    const bool widened = given > grid->seen_size;
    int size = max_int(max_int(given, grid->seen_size), grid->size);
    if (round && !widened) size += 2 * (2 + size / 200);
    solver->size = size + (size - grid->size) % 2;
    const bool disc = (round || widened) && method->input->settings->reconstruction.mask == MASK_CIRCLE;
    solver->circle = (Circle){.twice_x = solver->size - 1,
                              .twice_y = solver->size - 1,
                              .squared_diameter = disc ? (int64_t)solver->size * solver->size : INT64_MAX};
}

static void describe_data(Solver *solver, const Method *method, int first_column) {
    const Geometry *geometry = method->geometry;
    const double seen = geometry->grid.seen_size / method->values->field_size;
    solver->offset = (OffsetJob){
        .data = {.first_column = first_column, .columns = geometry->columns, .opaque = opaque_level(method->input)},
        .views = geometry->views,
        .size = solver->size,
        .axis = clamp_int((int)lround(geometry->centers[0]), 0, geometry->columns - 1),
        .left_share = (1 - geometry->overlap.direction) / 2,
        .ratio = seen < 1 ? (float)sqrt(1 - seen * seen) : 1};
}

/* The largest weight goes into the scale, which keeps 16-bit floats in range. */
static bool weigh_views(Solver *solver, const double *given, const Ray *rays, Heap *heap, Error *error) {
    ViewWeight *weights = heap_allocate(heap, solver->views, sizeof *weights, error);
    if (!weights) return false;
    double largest = 0;
    for (int view = 0; view < solver->views; view++)
        largest = fmax(largest, (given ? given[view] : 1) / ray_spacing(&rays[view]));
    for (int view = 0; view < solver->views; view++)
        weights[view] = (ViewWeight){.view = view,
                                     .weight = (float)((given ? given[view] : 1) / ray_spacing(&rays[view]) / largest)};
    solver->table.weights = weights;
    solver->table.scale = (float)largest;
    return true;
}

bool solver_create(Solver *solver, const Method *method, const SolverShape *shape, Heap *heap, Error *error) {
    const ReconstructionSettings *settings = &method->input->settings->reconstruction;
    const int views = solver->views = method->geometry->views;
    choose_field(solver, method, shape->round);
    Ray *on_bins = heap_allocate(heap, views, sizeof(Ray), error),
        *on_columns = heap_allocate(heap, views, sizeof(Ray), error);
    if (!on_bins || !on_columns) return false;
    Geometry field = *method->geometry;
    field.grid = (Grid){.size = solver->size,
                        .width = solver->size,
                        .height = solver->size,
                        .mask = solver->circle,
                        .computed = solver->circle};
    const Span bins = parallel_rays(&field, on_bins),
               columns = shape->beside_detector ? bins : (Span){0, field.columns};
    for (int view = 0; view < views; view++) {
        on_columns[view] = on_bins[view];
        on_columns[view].origin -= columns.first;
        on_bins[view].origin += BIN_MARGIN - bins.first;
    }
    const bool allows_half = settings->precision == PRECISION_MIXED;
    solver->columns = span_length(columns);
    solver->nonnegative = settings->nonnegative != CHOICE_NO;
    solver->table =
        (ViewTable){.views = views, .bins = span_length(bins), .rays = on_bins, .gain = 1, .allows_half = allows_half};
    solver->projection = (ProjectorTable){.size = solver->size,
                                          .views = views,
                                          .columns = solver->columns,
                                          .rays = on_columns,
                                          .allows_half = allows_half};
    solver->pack = (FilterJob){.views = views, .columns = solver->columns, .first_column = bins.first - columns.first};
    describe_data(solver, method, columns.first);
    return weigh_views(solver, shape->weights, on_bins, heap, error);
}

void solver_reserve(Solver *solver, Method *method, int slab, int held, int length, Arena *arena) {
    const Backend *backend = arena->device->backend;
    solver->method = method;
    solver->table.slices = solver->projection.slices = slab;
    solver->pack.length = length ? length : fast_fft_length(solver->table.bins);
    solver->pack.out = backend->reserve_views(&solver->table, arena);
    solver->pack.scratch = arena_zeros(arena, backend->filter_scratch(arena->device, &solver->pack));
    solver->projector = backend->reserve_projector(&solver->projection, arena);
    solver->offset.data.offsets = arena_planes(arena, held, 1, 2);
    const int64_t slab_bytes = slab * (int64_t)sizeof(double);
    solver->column_squares = arena_take(arena, slab_bytes * max_int(solver->size, solver->columns));
    solver->slice_squares = arena_take(arena, slab_bytes);
    solver->history = arena_planes(arena, held, 1, method->iterations + 1);
    method->residuals = arena_zeros(arena, (method->iterations + 1) * (int64_t)sizeof(double));
}

Planes solver_slices(const Solver *solver, int capacity, Arena *arena) {
    return arena_zeroed_planes(arena, capacity, solver->size, slice_pitch(solver->size));
}

Planes solver_sinograms(const Solver *solver, int capacity, Arena *arena) {
    return arena_zeroed_planes(arena, capacity, solver->views, solver->columns);
}

bool solver_squares(const Solver *solver, Device *device, Extent extent, Planes in, double *sums, Error *error) {
    SquaresJob job = {.extent = {.planes = extent.planes, .lines = 1, .columns = extent.columns},
                      .in = in,
                      .first_plane = extent.planes.first,
                      .lines = extent.lines,
                      .columns = extent.columns,
                      .of_columns = solver->column_squares,
                      .of_planes = sums};
    if (!apply_column_squares(device, &job, error)) return false;
    job.extent = (Extent){.planes = {0, 1}, .lines = 1, .columns = span_length(extent.planes)};
    return apply_plane_squares(device, &job, error);
}

static Span kept_part(const MethodJob *job, Span slices) {
    return (Span){max_int(slices.first, job->kept.first), min_int(slices.end, job->kept.end)};
}

static bool note_squares(const Solver *solver, Device *device, Span slices, int index, Planes values, Error *error) {
    if (slices.first >= slices.end) return true;
    const HistoryJob job = {.extent = {.planes = slices, .lines = 1, .columns = 1},
                            .history = solver->history,
                            .squares = solver->slice_squares,
                            .index = index};
    return solver_squares(solver, device, solver_rays(solver, slices), values, solver->slice_squares, error) &&
           apply_note_squares(device, &job, error);
}

bool solver_begin(Solver *solver, Device *device, const MethodJob *job, Span slices, Planes scratch, Error *error) {
    OffsetJob *offset = &solver->offset;
    offset->data.sinograms = job->sinograms;
    offset->extent = (Extent){.planes = slices, .lines = 1, .columns = 1};
    const MisfitJob data = {.extent = solver_rays(solver, slices), .data = offset->data, .out = scratch};
    return device->backend->enter(device, "solve", error) && apply_find_offset(device, offset, error) &&
           apply_misfit(device, &data, error) &&
           note_squares(solver, device, kept_part(job, slices), solver->method->iterations, scratch, error);
}

bool solver_start(const Solver *solver, Device *device, Span slices, Planes out, Error *error) {
    const StartJob job = {
        .extent = solver_pixels(solver, slices), .data = solver->offset.data, .circle = solver->circle, .out = out};
    return apply_start(device, &job, error);
}

bool solver_misfit(const Solver *solver, Device *device, Span slices, Planes in, Planes out, Error *error) {
    const MisfitJob job = {.extent = solver_rays(solver, slices), .data = solver->offset.data, .in = out, .out = out};
    return solver_project(solver, device, slices, in, out, error) && apply_misfit(device, &job, error);
}

bool solver_note_misfit(const Solver *solver, Device *device, const MethodJob *job, Span slices, int iteration,
                        Planes misfit, Error *error) {
    const Span kept = kept_part(job, slices);
    progress_compute(job->progress, (double)max_int(span_length(kept), 0) / solver->method->iterations);
    return keep_running(error) && note_squares(solver, device, kept, iteration, misfit, error);
}

bool solver_project(const Solver *solver, Device *device, Span slices, Planes in, Planes out, Error *error) {
    const Backend *backend = device->backend;
    const ProjectJob job = {.projector = solver->projector,
                            .in = in,
                            .out = out,
                            .slices = slices,
                            .size = solver->size,
                            .views = solver->views,
                            .columns = solver->columns,
                            .circle = solver->circle};
    return backend->enter(device, "project", error) && backend->project(device, &job, error) &&
           backend->enter(device, "solve", error);
}

bool solver_backproject(const Solver *solver, Device *device, Span slices, Planes in, Planes out, Error *error) {
    FilterJob pack = solver->pack;
    pack.in = in;
    pack.sinograms = slices;
    const BackprojectJob sum = {.slices = slices,
                                .out = out,
                                .area = {{0, solver->size}, {0, solver->size}},
                                .circle = solver->circle,
                                .weights = WEIGHTS_JOSEPH};
    return filter_and_backproject(device, pack, sum, error) && device->backend->enter(device, "solve", error);
}

bool solver_finish(const Solver *solver, Device *device, const MethodJob *job, Planes slices, Error *error) {
    const Input *input = solver->method->input;
    const Grid *grid = &solver->method->geometry->grid;
    const Rectangle area = job->voxels.area;
    const CropJob crop = {
        .extent = {.planes = job->voxels.slices, .lines = span_length(area.y), .columns = span_length(area.x)},
        .in = slices,
        .out = job->out,
        .area = area,
        .circle = grid->computed,
        .x = (solver->size - 1 - grid->mask.twice_x) / 2,
        .y = (solver->size - 1 - grid->mask.twice_y) / 2,
        .scale = (float)output_scale(input, input->selection.binning)};
    const HistoryJob sum = {.extent = {.planes = {0, 1}, .lines = 1, .columns = solver->method->iterations + 1},
                            .history = solver->history,
                            .finished = kept_part(job, job->voxels.slices),
                            .totals = solver->method->residuals};
    return device->backend->enter(device, "solve", error) && apply_crop(device, &crop, error) &&
           apply_add_history(device, &sum, error);
}
