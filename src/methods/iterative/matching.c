#include "methods/iterative/matching.h"

#include "base/order.h"
#include "base/stop.h"
#include "methods/iterative/match_formulas.h"

/* The centres stay for the first rounds, until the slices roughly fit. Slow shifts take the most rounds, and those are
 * settled on few columns. */
enum { ROUNDS_TIMES_COLUMNS = 3000, LEAST_ROUNDS = 12, MOST_ROUNDS = 100, FIRST_MOVING_ROUND = 3 };

typedef struct {
    Projection field;
    Span bands;
    Device *device;
    MatchRaysJob rays;
    MatchVoxelsJob voxels;
    MatchView *views, *device_views;
    MatchSums *sums;
} Matcher;

void weigh_bands(const double *misfits, int bands, double weights[MOST_BANDS]) {
    float sorted[MOST_BANDS];
    double mean = 0;
    for (int band = 0; band < bands; band++) {
        sorted[band] = (float)misfits[band];
        mean += misfits[band] / bands;
    }
    const double usual = fmax(select_median(sorted, bands), 0.01 * mean);
    for (int band = 0; band < bands; band++) weights[band] = misfits[band] > usual ? usual / misfits[band] : 1;
}

static bool reserve(Matcher *self, const MatchingInput *input, Arena *arena, bool measuring, Error *error) {
    Projection *field = &self->field;
    const int bands = input->bands, views = field->views;
    const int64_t plane = (int64_t)views * input->columns;
    arena_begin(arena, measuring);
    projection_reserve(field, bands, arena);
    self->device_views = arena_take(arena, (int64_t)MATCHED_PARTS * views * (int64_t)sizeof(MatchView));
    MatchRaysJob *rays = &self->rays;
    *rays = (MatchRaysJob){.extent = projection_rays(field, self->bands),
                           .sinograms = {.plane_stride = plane, .line_stride = input->columns, .capacity = bands},
                           .columns = field->columns,
                           .first_column = field->first_column,
                           .detector_columns = input->columns,
                           .cut = {input->cut[0], input->cut[1]},
                           .split = input->split,
                           .view_count = views,
                           .views = self->device_views};
    rays->sinograms.base = arena_copy(arena, input->sinograms, bands * plane * (int64_t)sizeof(float));
    rays->sums = arena_take(arena, (int64_t)bands * views * (int64_t)sizeof(MatchSums));
    Planes *const sinograms[] = {&rays->misfit, &rays->slope, &rays->work, &rays->filtered_slope};
    for (int i = 0; i < COUNT_OF(sinograms); i++) *sinograms[i] = projection_sinograms(field, bands, arena);
    /* With momentum, the step must stay below 4/3 over the norm of A'FA, which a window that is narrower than the field
     * raises. */
    const float step = input->cut[0] && input->cut[1] ? 0.4F : 0.7F;
    self->voxels = (MatchVoxelsJob){.extent = projection_pixels(field, self->bands), .step = step};
    Planes *const slices[] = {&self->voxels.slices, &self->voxels.lead, &self->voxels.gradient};
    for (int i = 0; i < COUNT_OF(slices); i++) *slices[i] = projection_slices(field, bands, arena);
    return arena_end(arena, error);
}

static bool reserve_within(Matcher *self, const MatchingInput *input, int64_t memory, Arena *arena, Error *error) {
    if (!reserve(self, input, arena, true, error)) return false;
    if (arena->bytes <= memory) return reserve(self, input, arena, false, error);
    const bool on_host = self->device->backend->on_host;
    return FAIL(error, STATUS_FAILED,
                "not enough %s memory: geometry.align needs %s more; raise run.%s_memory or input.binning",
                on_host ? "host" : "GPU", format_bytes(arena->bytes - memory).text, on_host ? "host" : "gpu");
}

static bool upload_views(const Matcher *self, Error *error) {
    return self->device->backend->transfer(self->device, self->device_views, self->views,
                                           (int64_t)MATCHED_PARTS * self->field.views * (int64_t)sizeof(MatchView),
                                           error);
}

static bool compare(const Matcher *self, Matching *matching, Error *error) {
    const Projection *field = &self->field;
    const MatchRaysJob *rays = &self->rays;
    Device *device = self->device;
    const int views = field->views;
    for (int i = 0; i < MATCHED_PARTS * views; i++) self->views[i] = (MatchView){.center = (float)matching->centers[i]};
    MatchRaysJob of_views = *rays;
    of_views.extent = (Extent){.planes = self->bands, .lines = 1, .columns = views};
    const int64_t count = (int64_t)self->bands.end * views;
    if (!(upload_views(self, error) &&
          project_forward(field, device, self->bands, self->voxels.lead, rays->work, error) &&
          apply_match_compare(device, rays, error) &&
          precondition(field, device, self->bands, rays->misfit, rays->work, error) &&
          precondition(field, device, self->bands, rays->slope, rays->filtered_slope, error) &&
          apply_match_sums(device, &of_views, error) &&
          device->backend->transfer(device, self->sums, rays->sums, count * (int64_t)sizeof(MatchSums), error)))
        return false;
    for (int band = 0; band < self->bands.end; band++) matching->misfits[band] = 0;
    for (int64_t i = 0; i < count; i++) matching->misfits[i / views] += self->sums[i].misfit;
    return true;
}

/* The slope predicts the misfit for about a pixel. */
static void move_centers(const Matcher *self, Matching *matching) {
    const int views = self->field.views;
    double weights[MOST_BANDS] = {0};
    weigh_bands(matching->misfits, self->bands.end, weights);
    for (int i = 0; i < MATCHED_PARTS * views; i++) {
        const int view = i % views;
        const Span part = i < views ? (Span){0, self->rays.split} : (Span){self->rays.split, self->bands.end};
        double pull = 0, stiffness = 0;
        for (int band = part.first; band < part.end; band++) {
            pull += weights[band] * self->sums[band * views + view].pull;
            stiffness += weights[band] * self->sums[band * views + view].stiffness;
        }
        self->views[i].step = stiffness > 0 ? (float)fmax(-1, fmin(-pull / stiffness, 1)) : 0;
        matching->centers[i] += self->views[i].step;
    }
}

static bool step_slices(Matcher *self, int round, Error *error) {
    self->voxels.momentum = (float)round / (float)(round + 3);
    return upload_views(self, error) && apply_match_gradient(self->device, &self->rays, error) &&
           project_back(&self->field, self->device, self->bands, self->rays.work, self->voxels.gradient, error) &&
           apply_match_step(self->device, &self->voxels, error);
}

static bool clear(const Matcher *self, Planes slices, Error *error) {
    return self->device->backend->clear(self->device, slices.base,
                                        slices.capacity * slices.plane_stride * (int64_t)sizeof(float), error);
}

static bool fit(Matcher *self, bool moves, Matching *matching, Error *error) {
    if (!clear(self, self->voxels.slices, error) || !clear(self, self->voxels.lead, error)) return false;
    const int rounds = clamp_int(ROUNDS_TIMES_COLUMNS / self->rays.detector_columns, LEAST_ROUNDS, MOST_ROUNDS);
    double without_slices = 0;
    for (int round = 0; round < rounds; round++) {
        if (!keep_running(error) || !compare(self, matching, error)) return false;
        double misfit = 0;
        for (int band = 0; band < self->bands.end; band++) misfit += matching->misfits[band];
        if (round == 0) without_slices = misfit;
        matching->converged = misfit < without_slices;
        if (moves && round >= FIRST_MOVING_ROUND) move_centers(self, matching);
        if (!step_slices(self, round, error)) return false;
    }
    return true;
}

bool match_projections(const MatchingInput *input, MatchingDevice on, Matching *held, Matching *moved, Error *error) {
    Device *device = on.device;
    const int views = input->geometry->views;
    Heap heap = {0};
    Arena arena = {.device = device};
    Matcher self = {.bands = {0, input->bands},
                    .device = device,
                    .views = heap_allocate(&heap, (int64_t)MATCHED_PARTS * views, sizeof(MatchView), error),
                    .sums = heap_allocate(&heap, (int64_t)input->bands * views, sizeof(MatchSums), error)};
    Geometry about_axis = *input->geometry;
    about_axis.centers = heap_allocate(&heap, views, sizeof(double), error);
    const ProjectionShape shape = {.size = input->field_size, .round = true, .filtered = true};
    const bool ok = self.views && self.sums && about_axis.centers &&
                    projection_create(&self.field, &about_axis, shape, &heap, error) &&
                    reserve_within(&self, input, on.memory, &arena, error) &&
                    (!held || fit(&self, false, held, error)) && fit(&self, true, moved, error) &&
                    leave_stage(device, error) && device->backend->drain(device, error);
    arena_free(&arena);
    heap_free(&heap);
    return ok;
}
