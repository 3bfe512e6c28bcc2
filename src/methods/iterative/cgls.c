#include "methods/iterative/cgls.h"

#include "methods/iterative/solver.h"

typedef struct {
    Solver solver;
    Planes slices, gradient, direction; /* u; s = A'r; p */
    Planes misfit, projected;           /* r = b - A u; q = A p */
    double *gradient_norms[2];          /* |s|^2 for each slice, of this iteration and the one before, in turn */
    double *projected_norms;            /* |q|^2 */
} State;

static bool create(Method *self, Heap *heap, Error *error) {
    return solver_create(&((State *)self->state)->solver, self, false, heap, error);
}

static void reserve(Method *self, int slab, Arena *arena) {
    State *state = self->state;
    Solver *solver = &state->solver;
    solver_reserve(solver, self, slab, slab, arena);
    state->slices = projection_slices(&solver->field, slab, arena);
    state->gradient = projection_slices(&solver->field, slab, arena);
    state->direction = projection_slices(&solver->field, slab, arena);
    state->misfit = projection_sinograms(&solver->field, slab, arena);
    state->projected = projection_sinograms(&solver->field, slab, arena);
    for (int i = 0; i < 2; i++) state->gradient_norms[i] = arena_take(arena, slab * (int64_t)sizeof(double));
    state->projected_norms = arena_take(arena, slab * (int64_t)sizeof(double));
}

/* p = s + (|s|^2 / |s before|^2) p;  a = |s|^2 / |A p|^2;  u += a p;  r -= a A p. */
static bool iterate(const State *state, Device *device, Span slices, int iteration, Error *error) {
    const Solver *solver = &state->solver;
    const Extent pixels = projection_pixels(&solver->field, slices), rays = projection_rays(&solver->field, slices);
    double *norms = state->gradient_norms[iteration % 2];
    const AddScaledJob turn = {.extent = pixels,
                               .in = state->gradient,
                               .step = state->direction,
                               .out = state->direction,
                               .above = iteration ? norms : NULL,
                               .below = state->gradient_norms[1 - iteration % 2],
                               .sign = 1};
    const AddScaledJob advance = {.extent = pixels,
                                  .in = state->slices,
                                  .step = state->direction,
                                  .out = state->slices,
                                  .above = norms,
                                  .below = state->projected_norms,
                                  .sign = 1};
    const AddScaledJob refit = {.extent = rays,
                                .in = state->misfit,
                                .step = state->projected,
                                .out = state->misfit,
                                .above = norms,
                                .below = state->projected_norms,
                                .sign = -1};
    const MisfitJob mask = {.extent = rays, .data = solver->offset.data, .out = state->projected};
    return project_back(&solver->field, device, slices, state->misfit, state->gradient, error) &&
           solver_squares(solver, device, pixels, state->gradient, norms, error) &&
           apply_add_scaled(device, &turn, error) &&
           project_forward(&solver->field, device, slices, state->direction, state->projected, error) &&
           apply_mask_rays(device, &mask, error) &&
           solver_squares(solver, device, rays, state->projected, state->projected_norms, error) &&
           apply_add_scaled(device, &advance, error) && apply_add_scaled(device, &refit, error);
}

static bool run(Method *self, Device *device, const MethodJob *job, Error *error) {
    State *state = self->state;
    const Span slices = job->voxels.slices;
    bool ok = solver_begin(&state->solver, device, job, slices, state->misfit, error) &&
              solver_start(&state->solver, device, slices, state->slices, error) &&
              solver_misfit(&state->solver, device, slices, state->slices, state->misfit, error);
    for (int iteration = 0; ok && iteration < self->iterations; iteration++)
        ok = solver_note_misfit(&state->solver, device, job, slices, iteration, state->misfit, error) &&
             iterate(state, device, slices, iteration, error);
    return ok && solver_finish(&state->solver, device, job, state->slices, error);
}

const MethodKind CGLS = {
    .state_bytes = sizeof(State), .iterations = 20, .create = create, .reserve = reserve, .run = run};
