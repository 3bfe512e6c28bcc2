/* Filtered backprojection in a parallel beam: the sum over the views of weight x (ramp * view), taken where each pixel
 * falls. */
#include "methods/fbp.h"

#include "methods/chunks.h"
#include "methods/two_levels.h"

typedef struct {
    ViewTable views;
    RampFilter ramp;
    bool has_levels;
    TwoLevels levels;
    FilterJob filter; /* a worker's, without its sinograms and slots */
} State;

bool fbp_filter_create(const Method *method, Span bins, RampEmphasis emphasis, RampFilter *ramp, Heap *heap,
                       Error *error) {
    const RampShape shape = {.settings = &method->input->settings->reconstruction,
                             .window = &method->input->filter_window,
                             .columns = method->geometry->columns,
                             .emphasis = emphasis};
    return ramp_filter_create(&shape, bins, ramp, heap, error);
}

FilterJob fbp_filter_reserve(const Geometry *geometry, const RampFilter *ramp, PackedViews out, Arena *arena) {
    const int64_t pair_bytes = 2 * sizeof(float);
    FilterJob filter = {.views = geometry->views,
                        .columns = geometry->columns,
                        .overlap = geometry->overlap,
                        .length = ramp->length,
                        .out = out};
    filter.response = arena_copy(arena, ramp->response, ramp->length * pair_bytes);
    filter.ends = arena_copy(arena, ramp->ends, (out.stride - 2 * BIN_MARGIN) * pair_bytes);
    filter.scratch = arena_zeros(arena, arena->device->backend->filter_scratch(arena->device, &filter));
    return filter;
}

/* Without a filter the sum is no attenuation, and has no length in it for the binning to change. */
double fbp_scale(const Input *input) {
    const bool filtered = input->settings->reconstruction.filter != FILTER_NONE;
    return output_scale(input, filtered ? input->selection.binning : 1.0 / input->scan->origin.binning);
}

/* The largest weight goes into the scale, which keeps 16-bit floats in range. */
static bool weigh_views(const Method *self, ViewTable *table, Heap *heap, Error *error) {
    const Geometry *geometry = self->geometry;
    const double *covered = geometry->weights;
    ViewWeight *weights = heap_allocate(heap, geometry->views, sizeof *weights, error);
    if (!weights) return false;
    double largest = 0;
    for (int view = 0; view < geometry->views; view++) largest = fmax(largest, covered[view]);
    for (int view = 0; view < geometry->views; view++)
        weights[view] = (ViewWeight){
            .view = view, .weight = (float)(covered[view] / largest), .center = (float)geometry->blend_centers[view]};
    table->weights = weights;
    table->scale = (float)(largest * fbp_scale(self->input));
    return true;
}

static bool create(Method *self, Heap *heap, Error *error) {
    State *state = self->state;
    const int views = self->geometry->views;
    Ray *rays = heap_allocate(heap, views, sizeof *rays, error);
    if (!rays) return false;
    state->has_levels = self->input->settings->reconstruction.backprojection == BACKPROJECTION_FAST &&
                        two_levels_cell_side(self->geometry);
    const Span bins = (state->has_levels ? two_levels_rays : parallel_rays)(self->geometry, rays);
    for (int view = 0; view < views; view++) rays[view].origin += BIN_MARGIN - bins.first;
    if (!fbp_filter_create(self, bins, state->has_levels ? two_levels_emphasis : NULL, &state->ramp, heap, error))
        return false;
    state->views = (ViewTable){.views = views,
                               .bins = span_length(bins),
                               .rays = rays,
                               .gain = state->ramp.gain,
                               .allows_half = self->input->settings->reconstruction.precision == PRECISION_MIXED};
    return weigh_views(self, &state->views, heap, error) &&
           (!state->has_levels || two_levels_create(&state->levels, self->geometry, &state->views, heap, error));
}

static void reserve(Method *self, int slab, Arena *arena) {
    State *state = self->state;
    state->views.slices = slab;
    const PackedViews packed = state->has_levels
                                   ? two_levels_reserve(&state->levels, &self->geometry->grid, state->views, arena)
                                   : arena->device->backend->reserve_views(&state->views, arena);
    state->filter = fbp_filter_reserve(self->geometry, &state->ramp, packed, arena);
}

static bool run(Method *self, Device *device, const MethodJob *job, Error *error) {
    const ReconstructionSettings *settings = &self->input->settings->reconstruction;
    const State *state = self->state;
    FilterJob filter = state->filter;
    filter.in = job->sinograms;
    filter.sinograms = geometry_footprint(self->geometry, job->voxels).sinograms;
    const BackprojectJob sum = {.slices = job->voxels.slices,
                                .out = job->out,
                                .area = job->voxels.area,
                                .circle = self->geometry->grid.computed,
                                .weights = settings->interpolation == INTERPOLATION_NEAREST ? WEIGHTS_NEAREST
                                                                                            : WEIGHTS_LINEAR};
    if (state->has_levels) return two_levels_run(&state->levels, device, filter, sum, error);
    return filter_and_backproject(device, filter, sum, error);
}

const MethodKind FILTERED_BACKPROJECTION = {
    .state_bytes = sizeof(State), .create = create, .reserve = reserve, .run = run};
