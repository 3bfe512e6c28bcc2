/* Filtered backprojection in a divergent beam: for a cone the method of Feldkamp, Davis and Kress, and for laminography
 * that of a parallel beam times cos a. Each detector row is weighted and filtered once, and then serves many slabs. */
#include "geometry/divergent.h"
#include "methods/fbp.h"
#include "methods/ramp_filter.h"
#include "methods/ray_weights.h"

typedef struct {
    RampFilter ramp;
    ViewWeight *slots;   /* the views in their own order, filled up to pairs */
    float half_limit;    /* of a filtered value; 0 if they must stay float32 */
    RayWeightsJob weigh; /* these three are a worker's, without their rows */
    FilterJob filter;
    DivergentJob sum;
    Planes filtered; /* on their way to 16 bits */
} State;

/* Rows share their sums, so 16-bit floats need one scale for the whole scan, and so a bound that is known beforehand.
 * Line integrals from elsewhere have none. The factor of 4 leaves room for what the corrections add. */
static double largest_integral(const Input *input) {
    return 4 * fmax(opaque_level(input), 16);
}

/* Decides whether the filtered views fit 16-bit floats. Returns the unit in which the views' weights are counted so
 * that they do; the sums are multiplied by it afterwards. */
static double choose_range(const Method *self, State *state) {
    const Geometry *geometry = self->geometry;
    double largest = 0;
    for (int view = 0; view < geometry->views; view++) largest = fmax(largest, geometry->weights[view]);
    const double limit = HALF_LIMIT / pow(largest_magnification(&geometry->divergence), 2),
                 room = limit / (largest_integral(self->input) * state->ramp.gain);
    if (self->input->settings->reconstruction.precision != PRECISION_MIXED || room == 0) return largest;
    state->half_limit = (float)limit;
    return largest / exp2(floor(log2(room)));
}

static bool list_views(Method *self, Span bins, double unit, Heap *heap, Error *error) {
    State *state = self->state;
    const Geometry *geometry = self->geometry;
    const int views = geometry->views;
    ViewShare *shares = heap_allocate(heap, views, sizeof *shares, error);
    ViewDirection *directions = heap_allocate(heap, views, sizeof *directions, error);
    state->slots = heap_allocate(heap, views + 1, sizeof *state->slots, error);
    if (!shares || !directions || !state->slots) return false;
    for (int view = 0; view < views; view++) {
        const double angle = geometry->angles[view], after = angle - geometry->short_scan.start;
        shares[view] = (ViewShare){.weight = (float)(geometry->weights[view] / unit),
                                   .center = (float)geometry->centers[view],
                                   .from_start = (float)(after - 2 * M_PI * floor(after / (2 * M_PI)))};
        directions[view] = (ViewDirection){.cosine = (float)cos(angle),
                                           .sine = (float)sin(angle),
                                           .center = (float)(geometry->centers[view] - bins.first)};
        state->slots[view] = (ViewWeight){.view = view, .center = (float)geometry->blend_centers[view]};
    }
    state->slots[views].view = -1;
    state->weigh.views = shares;
    state->sum.directions = directions;
    return true;
}

static bool create(Method *self, Heap *heap, Error *error) {
    State *state = self->state;
    const Geometry *geometry = self->geometry;
    const Divergence *beam = &geometry->divergence;
    const Span needed = divergent_columns(geometry);
    Span bins = {needed.first - DIVERGENT_MARGIN, needed.end + DIVERGENT_MARGIN};
    bins.end = bins.first + round_up(span_length(bins), 8);
    if (!fbp_filter_create(self, bins, NULL, &state->ramp, heap, error)) return false;
    const double unit = choose_range(self, state);
    state->weigh = (RayWeightsJob){.inverse_source = (float)beam->inverse_source,
                                   .center_row = (float)beam->center_row,
                                   .short_span = (float)geometry->short_scan.span};
    state->sum = (DivergentJob){.bins = span_length(bins),
                                .inverse_source = (float)beam->inverse_source,
                                .lean_sine = (float)sin(beam->lean),
                                .lean_cosine = (float)cos(beam->lean),
                                .center_row = (int)floor(beam->center_row),
                                .center_fraction = (float)(beam->center_row - floor(beam->center_row)),
                                .circle = geometry->grid.computed,
                                .scale = (float)(unit * cos(beam->lean) * fbp_scale(self->input))};
    return list_views(self, bins, unit, heap, error);
}

static void reserve(Method *self, int slab, Arena *arena) {
    State *state = self->state;
    const Geometry *geometry = self->geometry;
    const int64_t views = geometry->views;
    const int bins = state->sum.bins, slots = round_up(geometry->views, 2);
    state->weigh.views = arena_copy(arena, state->weigh.views, views * (int64_t)sizeof(ViewShare));
    state->sum.directions = arena_copy(arena, state->sum.directions, views * (int64_t)sizeof(ViewDirection));
    const PackedViews order = {.slots = slots,
                               .stride = bins + 2 * BIN_MARGIN,
                               .weights = arena_copy(arena, state->slots, slots * (int64_t)sizeof(ViewWeight))};
    state->filter = fbp_filter_reserve(geometry, &state->ramp, order, arena);
    state->filter.slots = (Span){0, slots};
    state->sum.half = state->half_limit > 0 && arena->device->backend->to_halves;
    if (state->sum.half) state->filtered = arena_planes(arena, slab, geometry->views, bins);
    self->prepared = (PreparedLine){.values = bins, .value_bytes = state->sum.half ? 2 : 4};
}

/* The same buffer, with its planes numbered as detector rows. These sinograms must be of consecutive ones. */
static Planes by_rows(const Geometry *geometry, Planes planes, Span sinograms) {
    planes.origin += geometry->sinogram_rows[sinograms.first] - sinograms.first;
    return planes;
}

static Span rows_of(const Geometry *geometry, Span sinograms) {
    return (Span){geometry->sinogram_rows[sinograms.first], geometry->sinogram_rows[sinograms.end - 1] + 1};
}

static bool prepare(Method *self, Device *device, const PrepareJob *job, Error *error) {
    const State *state = self->state;
    const Backend *backend = device->backend;
    const Geometry *geometry = self->geometry;
    RayWeightsJob weigh = state->weigh;
    weigh.extent =
        (Extent){.planes = rows_of(geometry, job->sinograms), .lines = geometry->views, .columns = geometry->columns};
    weigh.sinograms = by_rows(geometry, job->in, job->sinograms);
    FilterJob filter = state->filter;
    filter.in = job->in;
    filter.sinograms = job->sinograms;
    filter.unpacked = state->sum.half ? state->filtered : job->out;
    const HalvesJob narrow = {
        .extent = {.planes = job->sinograms, .lines = geometry->views, .columns = state->sum.bins},
        .in = state->filtered,
        .out = job->out,
        .limit = state->half_limit};
    return backend->enter(device, "filter", error) && apply_ray_weights(device, &weigh, error) &&
           backend->filter(device, &filter, error) && (!state->sum.half || backend->to_halves(device, &narrow, error));
}

static bool run(Method *self, Device *device, const MethodJob *job, Error *error) {
    const Geometry *geometry = self->geometry;
    const int *rows = geometry->grid.slice_rows;
    DivergentJob sum = ((const State *)self->state)->sum;
    sum.views = job->views;
    sum.out = job->out;
    sum.area = job->voxels.area;
    sum.accumulate = job->views.first > 0;
    if (job->views.end < geometry->views) sum.scale = 1;
    if (!device->backend->enter(device, "backproject", error)) return false;
    for (Span left = job->voxels.slices; left.first < left.end; left.first = sum.slices.end) {
        sum.slices = leading_run(rows, left);
        sum.first_row = rows[left.first];
        const Span sinograms = geometry_footprint(geometry, (Box){.area = sum.area, .slices = sum.slices}).sinograms;
        sum.in = by_rows(geometry, job->sinograms, sinograms);
        sum.rows = rows_of(geometry, sinograms);
        if (!device->backend->divergent(device, &sum, error)) return false;
    }
    return true;
}

const MethodKind FELDKAMP = {
    .state_bytes = sizeof(State), .create = create, .reserve = reserve, .prepare = prepare, .run = run};
