/* An iteration needs the slices on both sides at the same iteration. So the iterations run through the volume as a
 * wave, each one slice behind the one before, and every slice comes out exactly as it would from the whole volume. */
#include "methods/iterative/tv.h"

#include "geometry/angles.h"
#include "methods/iterative/solver.h"
#include "methods/ramp_filter.h"

typedef struct {
    Solver solver;
    RampFilter ramp;
    TvRaysJob rays; /* these two without their extents */
    TvVoxelsJob voxels;
    FilterJob filter;
    int slab;
    int first;   /* of the range */
    int guessed; /* the end of the slices that have a first guess */
} State;

enum { WINDOW_POINTS = 1 << 14 };

/* Above `level`, in cycles a pixel, the views are too far apart to overlap in the spectrum, and the ramp would weigh
 * each more than once. Held level from there on, it keeps the norm of A'FA near 1.5 for any angles. */
static bool make_filter(State *state, double level, Heap *heap, Error *error) {
    static const ReconstructionSettings plain = {.filter = FILTER_RAMP, .cutoff = 1, .padding = PADDING_ZERO};
    const Column window = {.values = heap_allocate(heap, WINDOW_POINTS, sizeof(double), error), .count = WINDOW_POINTS};
    if (!window.values) return false;
    for (int i = 0; i < WINDOW_POINTS; i++) window.values[i] = i ? fmin(1, 2 * level * (WINDOW_POINTS - 1) / i) : 1;
    const RampShape shape = {.settings = &plain, .window = &window, .columns = state->solver.columns};
    return ramp_filter_create(&shape, (Span){0, shape.columns}, &state->ramp, heap, error);
}

/* The method converges while the products of primal and dual steps with their operators' squared norms, 0.45 for the
 * data, 0.8 for TV and 0.2 for the unknown rays, give a joint norm below 4/3. Where views are few, or have `covered`
 * less than a half turn, much of the slice is set by TV alone, and a longer primal step gets there sooner. */
static void choose_steps(State *state, const Method *self, double level, double covered) {
    const double tau = fmin(0.7 / sqrt(level), 5) * fmin(M_PI / covered, 2), sigma = 0.45 / (1.5 * tau);
    const double weight = self->values->solver_weight / output_scale(self->input, self->input->selection.binning);
    state->rays.sigma = (float)sigma;
    state->rays.rho = (float)(0.2 / (sigma * level));
    state->voxels = (TvVoxelsJob){.circle = state->solver.circle,
                                  .tau = (float)tau,
                                  .eta = (float)(0.8 / (tau * (self->reach ? 12 : 8))),
                                  .weight = (float)weight,
                                  .least = state->solver.nonnegative ? 0 : -INFINITY};
}

static bool create(Method *self, Heap *heap, Error *error) {
    State *state = self->state;
    const Geometry *geometry = self->geometry;
    double *weights = heap_allocate(heap, geometry->views, sizeof *weights, error), step, covered = 0;
    float *centers = heap_allocate(heap, geometry->views, 2 * sizeof *centers, error);
    if (!weights || !centers || !widest_step(geometry->angles, geometry->views, &step, error)) return false;
    for (int view = 0; view < geometry->views; view++) {
        weights[view] = geometry->weights[view] / (geometry->overlap.direction != 0 ? 2 : 1);
        covered += weights[view];
        centers[view] = (float)geometry->centers[view];
        centers[geometry->views + view] = (float)geometry->blend_centers[view];
    }
    const SolverShape shape = {.round = true, .beside_detector = true, .weights = weights};
    if (!solver_create(&state->solver, self, &shape, heap, error)) return false;
    state->rays =
        (TvRaysJob){.overlap = geometry->overlap, .centers = centers, .radius = (float)state->solver.size / 2};
    const double level = fmin(1 / (step * state->solver.columns), 0.5);
    choose_steps(state, self, level, covered);
    return make_filter(state, level, heap, error);
}

static void reserve(Method *self, int slab, Arena *arena) {
    State *state = self->state;
    Solver *solver = &state->solver;
    TvVoxelsJob *voxels = &state->voxels;
    const int held = min_int(slab + (self->reach ? self->reach + 1 : 0), self->geometry->grid.slices);
    const int64_t pair_bytes = 2 * sizeof(float);
    state->slab = slab;
    solver_reserve(solver, self, slab, held, state->ramp.length, arena);
    Planes *const fields[] = {&voxels->slices, &voxels->lead, &voxels->px, &voxels->py, &voxels->pz};
    for (int i = 0; i < COUNT_OF(fields); i++) *fields[i] = solver_slices(solver, held, arena);
    voxels->gradient = solver_slices(solver, slab, arena);
    state->rays.dual = solver_sinograms(solver, held, arena);
    state->rays.unknown = solver_sinograms(solver, held, arena);
    state->rays.work = solver_sinograms(solver, slab, arena);
    state->rays.centers = arena_copy(arena, state->rays.centers, solver->views * pair_bytes);
    state->filter = solver->pack;
    state->filter.response = arena_copy(arena, state->ramp.response, state->ramp.length * pair_bytes);
    state->filter.ends = arena_copy(arena, state->ramp.ends, solver->columns * pair_bytes);
    state->filter.slots = (Span){0, state->filter.out.slots};
    state->filter.unpacked = state->rays.work;
}

/* work = F in, and gradient = A' work. */
static bool filter_back(const State *state, Device *device, Span slices, Planes in, Error *error) {
    FilterJob filter = state->filter;
    filter.in = in;
    filter.sinograms = slices;
    return device->backend->enter(device, "precondition", error) && device->backend->filter(device, &filter, error) &&
           solver_backproject(&state->solver, device, slices, state->rays.work, state->voxels.gradient, error);
}

static void set_slices(State *state, Span slices) {
    state->rays.extent = solver_rays(&state->solver, slices);
    state->voxels.extent = solver_pixels(&state->solver, slices);
}

static bool guess(State *state, Device *device, const MethodJob *job, Span slices, Error *error) {
    if (!solver_begin(&state->solver, device, job, slices, state->rays.work, error)) return false;
    set_slices(state, slices);
    state->rays.data = state->solver.offset.data;
    state->rays.blend_centers = state->rays.centers + state->solver.views;
    return apply_tv_guess(device, &state->rays, error) && filter_back(state, device, slices, state->rays.work, error) &&
           apply_tv_start(device, &state->voxels, error);
}

static bool iterate(State *state, Device *device, const MethodJob *job, Span slices, int iteration, Error *error) {
    const Solver *solver = &state->solver;
    TvRaysJob *rays = &state->rays;
    set_slices(state, slices);
    rays->starts = iteration == 0;
    return solver_project(solver, device, slices, state->voxels.lead, rays->work, error) &&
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
