/* Filtered backprojection in a parallel beam: the sum over the views of weight x (ramp * view), taken where each pixel
 * falls. */
#include "methods/method.h"
#include "methods/ramp_filter.h"

typedef struct {
    ViewTable views;
    RampFilter ramp;
    FilterJob filter; /* a worker's, without its sinograms and slots */
} State;

static Footprint needs(const Method *self, Box voxels) {
    return geometry_footprint(self->geometry, voxels);
}

static double unit_scale(const Input *input) {
    const Settings *settings = input->settings;
    const double per_pixel = settings->reconstruction.filter == FILTER_NONE ? 1 : 1.0 / input->selection.binning;
    return settings->output.units == UNITS_PER_CM ? per_pixel * 1e4 / input->pixel_size_um : per_pixel;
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
    table->scale = (float)(largest * unit_scale(self->input));
    return true;
}

static bool create(Method *self, Heap *heap, Error *error) {
    State *state = self->state;
    const int views = self->geometry->views;
    Ray *rays = heap_allocate(heap, views, sizeof *rays, error);
    if (!rays) return false;
    const Span bins = parallel_rays(self->geometry, rays);
    for (int view = 0; view < views; view++) rays[view].origin += BIN_MARGIN - bins.first;
    if (!ramp_filter_create(self->input, bins, &state->ramp, heap, error)) return false;
    state->views = (ViewTable){.views = views,
                               .bins = span_length(bins),
                               .rays = rays,
                               .gain = state->ramp.gain,
                               .allows_half = self->input->settings->reconstruction.precision == PRECISION_MIXED};
    return weigh_views(self, &state->views, heap, error);
}

static void reserve(Method *self, int slab, Arena *arena) {
    State *state = self->state;
    const Geometry *geometry = self->geometry;
    const Backend *backend = arena->device->backend;
    const int64_t pair_bytes = 2 * sizeof(float);
    FilterJob *filter = &state->filter;
    state->views.slices = slab;
    *filter = (FilterJob){.views = geometry->views,
                          .columns = geometry->columns,
                          .overlap = geometry->overlap,
                          .length = state->ramp.length,
                          .out = backend->reserve_views(&state->views, arena)};
    filter->response = arena_copy(arena, state->ramp.response, state->ramp.length * pair_bytes);
    filter->ends = arena_copy(arena, state->ramp.ends, state->views.bins * pair_bytes);
    filter->scratch = arena_zeros(arena, backend->filter_scratch(arena->device, filter));
}

static bool run(const Method *self, Device *device, const MethodJob *job, Error *error) {
    const Backend *backend = device->backend;
    FilterJob filter = ((const State *)self->state)->filter;
    filter.in = job->sinograms;
    filter.sinograms = needs(self, job->voxels).sinograms;
    const PackedViews *packed = &filter.out;
    for (int first = 0; first < packed->slots; first += packed->chunk_slots) {
        filter.slots = (Span){first, min_int(first + packed->chunk_slots, packed->slots)};
        const BackprojectJob sum = {.in = *packed,
                                    .slots = filter.slots,
                                    .slices = job->voxels.slices,
                                    .out = job->out,
                                    .area = job->voxels.area,
                                    .circle = self->geometry->grid.computed,
                                    .nearest =
                                        self->input->settings->reconstruction.interpolation == INTERPOLATION_NEAREST,
                                    .accumulate = first > 0};
        if (!backend->enter(device, "filter", error) || !backend->filter(device, &filter, error) ||
            !backend->enter(device, "backproject", error) || !backend->backproject(device, &sum, error))
            return false;
    }
    return true;
}

const MethodKind FILTERED_BACKPROJECTION = {
    .state_bytes = sizeof(State), .needs = needs, .create = create, .reserve = reserve, .run = run};
