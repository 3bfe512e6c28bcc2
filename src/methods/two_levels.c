#include "methods/two_levels.h"

#include <stdlib.h>

#include "geometry/angles.h"

enum {
    /* A cell's side grows by CELL_MULTIPLE for this many views. One side must serve both back ends, so this lies
     * between their best values. */
    VIEWS_PER_MULTIPLE = 2048,
    MOST_MULTIPLES = 3,
    /* A pixel depends on the bins this near to where it falls: the cubics reach 2 bins, and 2 directions. */
    REACH = 6,
    /* Beyond a cell's diagonal, for the bins that a backprojector reads with weight 0. */
    SPARE_BINS = 9,
};

/* A cell's corners lie side / sqrt(2) from its middle, so they need at least 2.22 directions for each pixel of it. */
static int directions_in_half_turn(int side) {
    return side * 5 / 2;
}

int two_levels_cell_side(const Geometry *geometry) {
    const int size = geometry->grid.size, wanted = (geometry->views + VIEWS_PER_MULTIPLE / 2) / VIEWS_PER_MULTIPLE;
    const int side = CELL_MULTIPLE * clamp_int(min_int(wanted, size / (2 * CELL_MULTIPLE)), 1, MOST_MULTIPLES);
    return geometry->views >= 2 * directions_in_half_turn(side) && size >= side ? side : 0;
}

/* With s = sin^2(pi f). The term in s^2 restores what the cubic shift loses near Nyquist. At low frequencies the
 * cell's closer bins lose 0.15 s less than the direct sum's interpolation does, which is taken back. A window that is
 * open at Nyquist also passes aliases, which sharpen some edges in the direct sum and are lost here. It gets more at
 * the middle frequencies instead, as far as noise stays within 1.08 times the direct sum's. */
double two_levels_emphasis(double frequency, double window_at_nyquist) {
    const double s = pow(sin(M_PI * frequency), 2);
    return 1 + 0.27 * s * s + 0.15 * (2 * window_at_nyquist - 1) * s * (1 - s);
}

static int region_start(const Grid *grid, int twice_middle) {
    return (grid->size - 1 - twice_middle) / 2;
}

/* The bins reach beyond a region, so that it has the values of the whole slice. Beyond the circle they do not: there
 * the longer FFT would cost more than the rim gains. */
Span two_levels_rays(const Geometry *geometry, Ray *rays) {
    Geometry other = *geometry;
    Grid *grid = &other.grid;
    grid->width += 2 * REACH;
    grid->height += 2 * REACH;
    grid->mask.twice_x += 2 * REACH;
    grid->mask.twice_y += 2 * REACH;
    const Span bins = parallel_rays(&other, rays);
    grid->mask.twice_x = grid->mask.twice_y = grid->size - 1;
    parallel_rays(&other, rays);
    return bins;
}

/* Direction d lies d - 1 steps after the first view's. The grid runs on past a half turn instead of wrapping round. */
static void share_views(TwoLevels *self, const Geometry *geometry, const Ray *rays, const Direction *sorted,
                        double step) {
    int started = 0;
    for (int i = 0; i < self->views; i++) {
        const int view = sorted[i].view;
        const double place = (sorted[i].angle - sorted[0].angle) / step;
        self->shared[i] = (SharedView){
            .ray = rays[view], .slot = view, .step = cos(geometry->angles[view] - sorted[i].angle) > 0 ? 1 : -1};
        cubic_weights((float)(place - floor(place)), self->shared[i].shares);
        while (started <= (int)place) self->first_views[started++] = i;
    }
    while (started <= self->directions.views) self->first_views[started++] = self->views;
}

/* Moves a factor from the shares into the scale, so that no resampled value exceeds the bound of the filtered ones.
 * That keeps 16-bit floats in range. */
static void limit_shares(TwoLevels *self, ViewTable *views) {
    double largest = 0;
    for (int direction = 0; direction < self->directions.views; direction++) {
        double sum = 0;
        for (int tap = 0; tap < CUBIC_TAPS && tap <= direction; tap++)
            for (int i = self->first_views[direction - tap]; i < self->first_views[direction - tap + 1]; i++)
                sum += fabsf(self->shared[i].shares[tap]) * views->weights[self->shared[i].slot].weight;
        largest = fmax(largest, sum);
    }
    const float factor = (float)(CUBIC_GAIN * largest);
    for (int i = 0; i < self->views; i++)
        for (int tap = 0; tap < CUBIC_TAPS; tap++) self->shared[i].shares[tap] /= factor;
    views->scale *= factor;
}

static Ray ray_in_cell(Cells cells, double angle) {
    const double dx = cos(angle) / CELL_BIN_PIXELS, dy = -sin(angle) / CELL_BIN_PIXELS;
    return (Ray){.origin = BIN_MARGIN + (cells.bins - (cells.side - 1) * (dx + dy)) / 2, .dx = dx, .dy = dy};
}

static bool make_tables(TwoLevels *self, const Geometry *geometry, ViewTable *views, const Direction *sorted,
                        Heap *heap, Error *error) {
    const double step = M_PI / directions_in_half_turn(self->cells.side);
    const int count = (int)((sorted[self->views - 1].angle - sorted[0].angle) / step) + CUBIC_TAPS;
    Ray *rays = heap_allocate(heap, count, sizeof *rays, error);
    ViewWeight *weights = heap_allocate(heap, count, sizeof *weights, error);
    self->shared = heap_allocate(heap, self->views, sizeof *self->shared, error);
    self->first_views = heap_allocate(heap, count + 1, sizeof *self->first_views, error);
    if (!rays || !weights || !self->shared || !self->first_views) return false;
    for (int i = 0; i < count; i++) rays[i] = ray_in_cell(self->cells, sorted[0].angle + (i - 1) * step);
    self->directions = (ViewTable){
        .views = count, .rays = rays, .weights = weights, .gain = views->gain, .allows_half = views->allows_half};
    share_views(self, geometry, views->rays, sorted, step);
    limit_shares(self, views);
    self->directions.scale = views->scale;
    return true;
}

bool two_levels_create(TwoLevels *self, const Geometry *geometry, ViewTable *views, Heap *heap, Error *error) {
    const Grid *grid = &geometry->grid;
    const int side = two_levels_cell_side(geometry);
    const int diagonal_bins = (int)((side - 1) * M_SQRT2 / CELL_BIN_PIXELS);
    *self = (TwoLevels){.cells = {.side = side, .bins = round_up(diagonal_bins + SPARE_BINS, GROUP_BINS)},
                        .corner_x = region_start(grid, grid->mask.twice_x),
                        .corner_y = region_start(grid, grid->mask.twice_y),
                        .views = geometry->views};
    Direction *sorted = sort_directions(geometry->angles, geometry->views, M_PI, error);
    const bool ok = sorted && make_tables(self, geometry, views, sorted, heap, error);
    free(sorted);
    return ok;
}

static Rectangle in_whole_slice(const TwoLevels *self, Rectangle area) {
    return (Rectangle){.x = {area.x.first + self->corner_x, area.x.end + self->corner_x},
                       .y = {area.y.first + self->corner_y, area.y.end + self->corner_y}};
}

static PackedViews reserve_filtered(TwoLevels *self, ViewTable table, Arena *arena) {
    const size_t bytes = (size_t)self->views * sizeof *self->shared;
    table.all_slots = arena_state(arena, NULL, (size_t)self->views * sizeof *table.all_slots);
    const PackedViews packed = arena->device->backend->reserve_views(&table, arena);
    SharedView *shared = arena_state(arena, self->shared, bytes);
    for (int i = 0; shared && i < self->views; i++) shared[i].slot = table.all_slots[shared[i].slot];
    self->resample.views = arena_copy(arena, shared, (int64_t)bytes);
    return packed;
}

/* A back end pads its views with empty slots, the fillers. They are listed after the directions. */
static void reserve_directions(TwoLevels *self, ViewTable table, Arena *arena) {
    ResampleViewsJob *job = &self->resample;
    table.all_slots = arena_state(arena, NULL, (size_t)table.views * sizeof *table.all_slots);
    job->out = arena->device->backend->reserve_views(&table, arena);
    job->out.peaks = job->in.peaks;
    const size_t count = (size_t)job->out.slots;
    int *slots = arena_state(arena, NULL, count * sizeof *slots);
    int *first_views = arena_state(arena, NULL, (count + 1) * sizeof *first_views);
    bool *taken = arena_state(arena, NULL, count * sizeof *taken);
    if (!taken) return;
    for (int i = 0; i < table.views; i++) taken[slots[i] = table.all_slots[i]] = true;
    for (int slot = 0, i = table.views; slot < job->out.slots; slot++)
        if (!taken[slot]) slots[i++] = slot;
    for (int i = 0; i <= job->out.slots; i++) first_views[i] = self->first_views[min_int(i, table.views)];
    job->slots = arena_copy(arena, slots, (int64_t)(count * sizeof *slots));
    job->first_views = arena_copy(arena, first_views, (int64_t)((count + 1) * sizeof *first_views));
}

/* A thin slab may mean that memory is short, so it gets smaller batches of cells. An odd number of bins keeps
 * successive views in different cache sets. */
PackedViews two_levels_reserve(TwoLevels *self, const Grid *grid, ViewTable views, Arena *arena) {
    const Backend *backend = arena->device->backend;
    const int wanted = backend->best_side / (2 * views.slices < backend->best_slab ? 2 : 1);
    const int across = max_int(wanted / self->cells.side, 1);
    const Rectangle met = cells_met(self->cells, in_whole_slice(self, grid_area(grid)));
    ViewTable directions = self->directions;
    directions.slices = views.slices;
    directions.bins = min_int(across, span_length(met.x)) * min_int(across, span_length(met.y)) * self->cells.bins + 1;
    self->batch_side = across * self->cells.side;
    self->resample = (ResampleViewsJob){.cells = self->cells};
    self->resample.in = reserve_filtered(self, views, arena);
    reserve_directions(self, directions, arena);
    return self->resample.in;
}

/* From `first` to the end of the batch that starts in its cell. */
static Span batch_from(const TwoLevels *self, int first, int end) {
    return (Span){first, min_int(first - first % self->cells.side + self->batch_side, end)};
}

bool two_levels_run(const TwoLevels *self, Device *device, FilterJob filter, BackprojectJob sum, Error *error) {
    const Backend *backend = device->backend;
    filter.slots = (Span){0, filter.out.slots};
    if (!backend->enter(device, "filter", error) || !backend->filter(device, &filter, error)) return false;
    ResampleViewsJob resample = self->resample;
    const Rectangle area = in_whole_slice(self, sum.area);
    float *const first_pixel = sum.out.base;
    sum.in = resample.out;
    sum.slots = (Span){0, sum.in.slots};
    sum.cells = self->cells;
    sum.circle.twice_x += 2 * self->corner_x;
    sum.circle.twice_y += 2 * self->corner_y;
    resample.circle = sum.circle;
    resample.slices = span_length(sum.slices);
    for (int y = area.y.first; y < area.y.end; y = sum.area.y.end)
        for (int x = area.x.first; x < area.x.end; x = sum.area.x.end) {
            resample.area = sum.area =
                (Rectangle){.x = batch_from(self, x, area.x.end), .y = batch_from(self, y, area.y.end)};
            sum.out.base = first_pixel + (y - area.y.first) * sum.out.line_stride + (x - area.x.first);
            if (!backend->enter(device, "resample", error) || !backend->resample_views(device, &resample, error) ||
                !backend->enter(device, "backproject", error) || !backend->backproject(device, &sum, error))
                return false;
        }
    return true;
}
