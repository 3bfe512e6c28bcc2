#include "methods/iterative/solver.h"

#include "base/stop.h"
#include "methods/iterative/crop.h"
#include "methods/iterative/sums.h"

/* The field holds the detector's own and the slices that were asked for, and its pixels are theirs. A disc has a
 * margin, where a small offset in the data can pile up unseen. */
static ProjectionShape choose_field(const Method *method, bool filtered) {
    const ReconstructionSettings *settings = &method->input->settings->reconstruction;
    const Grid *grid = &method->geometry->grid;
    const int given = isnan(method->values->field_size) ? 0 : (int)method->values->field_size;
    const bool widened = given > grid->seen_size;
    int size = max_int(max_int(given, grid->seen_size), grid->size);
    if (filtered && !widened) size += 2 * (2 + size / 200);
    return (ProjectionShape){.size = size + (size - grid->size) % 2,
                             .round = (filtered || widened) && settings->mask == MASK_CIRCLE,
                             .filtered = filtered,
                             .allows_half = settings->precision == PRECISION_MIXED};
}

static void describe_data(Solver *solver, const Method *method) {
    const Geometry *geometry = method->geometry;
    const double seen = geometry->grid.seen_size / method->values->field_size;
    solver->offset = (OffsetJob){.data = {.first_column = solver->field.first_column,
                                          .columns = geometry->columns,
                                          .opaque = opaque_level(method->input)},
                                 .views = geometry->views,
                                 .size = solver->field.size,
                                 .axis = clamp_int((int)lround(geometry->centers[0]), 0, geometry->columns - 1),
                                 .left_share = (1 - geometry->overlap.direction) / 2,
                                 .ratio = seen < 1 ? (float)sqrt(1 - seen * seen) : 1};
}

bool solver_create(Solver *solver, const Method *method, bool filtered, Heap *heap, Error *error) {
    if (!projection_create(&solver->field, method->geometry, choose_field(method, filtered), heap, error)) return false;
    solver->nonnegative = method->input->settings->reconstruction.nonnegative != CHOICE_NO;
    describe_data(solver, method);
    return true;
}

void solver_reserve(Solver *solver, Method *method, int slab, int held, Arena *arena) {
    solver->method = method;
    projection_reserve(&solver->field, slab, arena);
    solver->offset.data.offsets = arena_planes(arena, held, 1, 2);
    const int64_t slab_bytes = slab * (int64_t)sizeof(double);
    solver->column_squares = arena_take(arena, slab_bytes * max_int(solver->field.size, solver->field.columns));
    solver->slice_squares = arena_take(arena, slab_bytes);
    solver->history = arena_planes(arena, held, 1, method->iterations + 1);
    method->residuals = arena_zeros(arena, (method->iterations + 1) * (int64_t)sizeof(double));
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
    return solver_squares(solver, device, projection_rays(&solver->field, slices), values, solver->slice_squares,
                          error) &&
           apply_note_squares(device, &job, error);
}

bool solver_begin(Solver *solver, Device *device, const MethodJob *job, Span slices, Planes scratch, Error *error) {
    OffsetJob *offset = &solver->offset;
    offset->data.sinograms = job->sinograms;
    offset->extent = (Extent){.planes = slices, .lines = 1, .columns = 1};
    const MisfitJob data = {.extent = projection_rays(&solver->field, slices), .data = offset->data, .out = scratch};
    return device->backend->enter(device, "solve", error) && apply_find_offset(device, offset, error) &&
           apply_misfit(device, &data, error) &&
           note_squares(solver, device, kept_part(job, slices), solver->method->iterations, scratch, error);
}

bool solver_start(const Solver *solver, Device *device, Span slices, Planes out, Error *error) {
    const StartJob job = {.extent = projection_pixels(&solver->field, slices),
                          .data = solver->offset.data,
                          .circle = solver->field.circle,
                          .out = out};
    return apply_start(device, &job, error);
}

bool solver_misfit(const Solver *solver, Device *device, Span slices, Planes in, Planes out, Error *error) {
    const MisfitJob job = {
        .extent = projection_rays(&solver->field, slices), .data = solver->offset.data, .in = out, .out = out};
    return project_forward(&solver->field, device, slices, in, out, error) && apply_misfit(device, &job, error);
}

bool solver_note_misfit(const Solver *solver, Device *device, const MethodJob *job, Span slices, int iteration,
                        Planes misfit, Error *error) {
    const Span kept = kept_part(job, slices);
    progress_compute(job->progress, (double)max_int(span_length(kept), 0) / solver->method->iterations);
    return keep_running(error) && note_squares(solver, device, kept, iteration, misfit, error);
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
        .x = (solver->field.size - 1 - grid->mask.twice_x) / 2,
        .y = (solver->field.size - 1 - grid->mask.twice_y) / 2,
        .scale = (float)output_scale(input, input->selection.binning)};
    const HistoryJob sum = {.extent = {.planes = {0, 1}, .lines = 1, .columns = solver->method->iterations + 1},
                            .history = solver->history,
                            .finished = kept_part(job, job->voxels.slices),
                            .totals = solver->method->residuals};
    return device->backend->enter(device, "solve", error) && apply_crop(device, &crop, error) &&
           apply_add_history(device, &sum, error);
}
