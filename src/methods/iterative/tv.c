/* An iteration needs the slices on both sides at the same iteration. So the iterations run through the volume as a
 * wave, each one slice behind the one before, and every slice comes out exactly as it would from the whole volume. */
#include "methods/iterative/tv.h"

#include "methods/iterative/solver.h"

typedef struct {
    Solver solver;
    TvRaysJob rays; /* these two without their extents */
    TvVoxelsJob voxels;
    int slab;
    int first;   /* of the range */
    int guessed; /* the end of the slices that have a first guess */
} State;

/* The method converges while the products of primal and dual steps with their operators' squared norms, 0.45 for the
 * data, 0.8 for TV and 0.2 for the unknown rays, give a joint norm below 4/3. Where views are few, or have `covered`
 * less than a half turn, much of the slice is set by TV alone, and a longer primal step gets there sooner. */
static void choose_steps(State *state, const Method *self) {
    const double level = state->solver.field.level, covered = state->solver.field.covered;
    const double tau = fmin(0.7 / sqrt(level), 5) * fmin(M_PI / covered, 2), sigma = 0.45 / (1.5 * tau);
    const double weight = self->values->solver_weight / output_scale(self->input, self->input->selection.binning);
    state->rays.sigma = (float)sigma;
    state->rays.rho = (float)(0.2 / (sigma * level));
    state->voxels = (TvVoxelsJob){.circle = state->solver.field.circle,
                                  .tau = (float)tau,
                                  .eta = (float)(0.8 / (tau * (self->reach ? 12 : 8))),
                                  .weight = (float)weight,
                                  .least = state->solver.nonnegative ? 0 : -INFINITY};
}

static bool create(Method *self, Heap *heap, Error *error) {
    State *state = self->state;
    const Geometry *geometry = self->geometry;
    float *centers = heap_allocate(heap, geometry->views, 2 * sizeof *centers, error);
    if (!centers || !solver_create(&state->solver, self, true, heap, error)) return false;
    for (int view = 0; view < geometry->views; view++) {
        centers[view] = (float)geometry->centers[view];
        centers[geometry->views + view] = (float)geometry->blend_centers[view];
    }
    state->rays =
        (TvRaysJob){.overlap = geometry->overlap, .centers = centers, .radius = (float)state->solver.field.size / 2};
    choose_steps(state, self);
    return true;
}

static void reserve(Method *self, int slab, Arena *arena) {
    State *state = self->state;
    Solver *solver = &state->solver;
    TvVoxelsJob *voxels = &state->voxels;
    const int held = min_int(slab + (self->reach ? self->reach + 1 : 0), self->geometry->grid.slices);
    state->slab = slab;
    solver_reserve(solver, self, slab, held, arena);
    Planes *const fields[] = {&voxels->slices, &voxels->lead, &voxels->px, &voxels->py, &voxels->pz};
    for (int i = 0; i < COUNT_OF(fields); i++) *fields[i] = projection_slices(&solver->field, held, arena);
    voxels->gradient = projection_slices(&solver->field, slab, arena);
    state->rays.dual = projection_sinograms(&solver->field, held, arena);
    state->rays.unknown = projection_sinograms(&solver->field, held, arena);
    state->rays.work = projection_sinograms(&solver->field, slab, arena);
    state->rays.centers = arena_copy(arena, state->rays.centers, solver->field.views * (int64_t)sizeof(float[2]));
}

/* work = F in, and gradient = A' work. */
static bool filter_back(const State *state, Device *device, Span slices, Planes in, Error *error) {
    return precondition(&state->solver.field, device, slices, in, state->rays.work, error) &&
           project_back(&state->solver.field, device, slices, state->rays.work, state->voxels.gradient, error);
}

static void set_slices(State *state, Span slices) {
    state->rays.extent = projection_rays(&state->solver.field, slices);
    state->voxels.extent = projection_pixels(&state->solver.field, slices);
}

static bool guess(State *state, Device *device, const MethodJob *job, Span slices, Error *error) {
    if (!solver_begin(&state->solver, device, job, slices, state->rays.work, error)) return false;
    set_slices(state, slices);
    state->rays.data = state->solver.offset.data;
    state->rays.blend_centers = state->rays.centers + state->solver.field.views;
    return apply_tv_guess(device, &state->rays, error) && filter_back(state, device, slices, state->rays.work, error) &&
           apply_tv_start(device, &state->voxels, error);
}

static bool iterate(State *state, Device *device, const MethodJob *job, Span slices, int iteration, Error *error) {
    const Solver *solver = &state->solver;
    TvRaysJob *rays = &state->rays;
    set_slices(state, slices);
    rays->starts = iteration == 0;
    return project_forward(&solver->field, device, slices, state->voxels.lead, rays->work, error) &&
           apply_tv_misfit(device, rays, error) &&
           solver_note_misfit(solver, device, job, slices, iteration, rays->work, error) &&
           filter_back(state, device, slices, rays->dual, error) && apply_tv_unknown(device, rays, error) &&
           apply_tv_edges(device, &state->voxels, error) && apply_tv_descend(device, &state->voxels, error);
}

/* Guesses the `fresh` slices, which may lie past the volume's end, and moves every iteration on by as many. Below the
 * range, an iteration leaves out the slices that the remaining ones cannot carry into it. */
static bool advance(Method *self, Device *device, const MethodJob *job, Span fresh, Error *error) {
    State *state = self->state;
    const int end = self->geometry->grid.slices, lag = self->reach ? 1 : 0;
    const int lowest = state->first - self->reach;
    if (fresh.first < end && !guess(state, device, job, (Span){fresh.first, min_int(fresh.end, end)}, error))
        return false;
    for (int iteration = 0; iteration < self->iterations; iteration++) {
        const int behind = lag * (iteration + 1);
        const Span slices = {max_int(max_int(fresh.first - behind, lowest + lag * iteration), 0),
                             min_int(fresh.end - behind, end)};
        if (slices.first < slices.end && !iterate(state, device, job, slices, iteration, error)) return false;
    }
    return true;
}

static bool run(Method *self, Device *device, const MethodJob *job, Error *error) {
    State *state = self->state;
    const Span slices = job->voxels.slices;
    if (job->starts_range) {
        state->first = slices.first;
        state->guessed = max_int(slices.first - self->reach, 0);
        state->voxels.volume = self->reach ? (Span){state->guessed, self->geometry->grid.slices} : (Span){0, 0};
    }
    while (state->guessed < slices.end + self->reach) {
        const Span fresh = {state->guessed, min_int(state->guessed + state->slab, slices.end + self->reach)};
        if (!advance(self, device, job, fresh, error)) return false;
        state->guessed = fresh.end;
    }
    return solver_finish(&state->solver, device, job, state->voxels.slices, error);
}

const MethodKind TV_REGULARISED = {.state_bytes = sizeof(State),
                                   .iterations = 50,
                                   .couples_slices = true,
                                   .create = create,
                                   .reserve = reserve,
                                   .run = run};
