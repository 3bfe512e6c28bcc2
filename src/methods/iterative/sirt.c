#include "methods/iterative/sirt.h"

#include "methods/iterative/solver.h"

typedef struct {
    Solver solver;
    SirtJob job; /* without its extent and data */
} State;

static bool create(Method *self, Heap *heap, Error *error) {
    return solver_create(&((State *)self->state)->solver, self, false, heap, error);
}

static void reserve(Method *self, int slab, Arena *arena) {
    State *state = self->state;
    Solver *solver = &state->solver;
    SirtJob *job = &state->job;
    solver_reserve(solver, self, slab, slab, arena);
    *job = (SirtJob){.circle = solver->field.circle, .nonnegative = solver->nonnegative};
    job->slices = projection_slices(&solver->field, slab, arena);
    job->step = projection_slices(&solver->field, slab, arena);
    job->pixel_sums = projection_slices(&solver->field, slab, arena);
    job->misfit = projection_sinograms(&solver->field, slab, arena);
    job->ray_sums = projection_sinograms(&solver->field, 1, arena);
}

static bool run(Method *self, Device *device, const MethodJob *job, Error *error) {
    State *state = self->state;
    Solver *solver = &state->solver;
    const Span slices = job->voxels.slices;
    SirtJob pixels = state->job, rays = state->job;
    if (!solver_begin(solver, device, job, slices, rays.misfit, error)) return false;
    pixels.extent = projection_pixels(&solver->field, slices);
    rays.extent = projection_rays(&solver->field, slices);
    rays.data = solver->offset.data;
    bool ok = solver_start(solver, device, slices, pixels.slices, error) && apply_sirt_field(device, &pixels, error) &&
              project_forward(&solver->field, device, (Span){slices.first, slices.first + 1}, pixels.step,
                              rays.ray_sums, error) &&
              apply_sirt_mark_rays(device, &rays, error) &&
              project_back(&solver->field, device, slices, rays.misfit, pixels.pixel_sums, error);
    for (int iteration = 0; ok && iteration < self->iterations; iteration++)
        ok = solver_misfit(solver, device, slices, pixels.slices, rays.misfit, error) &&
             solver_note_misfit(solver, device, job, slices, iteration, rays.misfit, error) &&
             apply_sirt_weigh(device, &rays, error) &&
             project_back(&solver->field, device, slices, rays.misfit, pixels.step, error) &&
             apply_sirt_update(device, &pixels, error);
    return ok && solver_finish(solver, device, job, pixels.slices, error);
}

const MethodKind SIRT = {
    .state_bytes = sizeof(State), .iterations = 200, .create = create, .reserve = reserve, .run = run};
