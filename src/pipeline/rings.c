#include "pipeline/rings.h"

void rings_create(RingRemover *rings, const Plan *plan, Workload *workload, Arena *arena) {
    const Corrections *corrections = &plan->corrections;
    const Rings method = plan->settings.correction.rings;
    const int views = plan->selection.views, width = plan->selection.width, slab = workload->slab;
    *rings = (RingRemover){.device = arena->device, .plan = plan};
    if (method == RINGS_NONE) return;
    rings->profiles = arena_planes(arena, slab, max_int(PROFILE_LINES, corrections->harmonics), width);
    if (method == RINGS_STRIPES) {
        /* An odd number of cache lines, so that one rank of neighbouring columns is not all in one cache set. */
        workload->sorted_stride = round_up(views, 32) + 16;
        workload->sorted_lines = slab * width;
        rings->sorted = arena_planes(arena, slab, width, workload->sorted_stride);
        rings->order = arena_planes(arena, slab, width, workload->sorted_stride);
    }
    const int64_t matrix_bytes = (int64_t)views * corrections->harmonics * (int64_t)sizeof(float);
    rings->analysis = arena_copy(arena, corrections->analysis, matrix_bytes);
    rings->synthesis = arena_copy(arena, corrections->synthesis, matrix_bytes);
    if (method != RINGS_WAVELET) return;
    rings->details = arena_planes(arena, slab, corrections->harmonics, width);
    rings->low_pass = arena_taps(arena, &corrections->wavelet_low_pass);
}

/* Finds the slow harmonics of each column, keeps what is narrow across the columns, and subtracts that. */
static bool subtract_harmonics(const RingRemover *rings, const RingJob *job, Error *error) {
    Device *device = rings->device;
    const Backend *backend = device->backend;
    const Corrections *corrections = &rings->plan->corrections;
    const Extent harmonics = {job->extent.planes, corrections->harmonics, job->columns, NULL};
    if (!backend->mix_lines(
            device, &(MixLinesJob){harmonics, job->sinograms, job->profiles, rings->analysis, job->views, false},
            error))
        return false;
    Planes stripes = rings->details;
    if (rings->low_pass) {
        const BlurJob high_pass = {harmonics,
                                   job->profiles,
                                   stripes,
                                   AXIS_COLUMNS,
                                   {0, job->columns},
                                   rings->low_pass,
                                   corrections->wavelet_low_pass.radius,
                                   job->profiles,
                                   -1,
                                   1};
        if (!backend->blur(device, &high_pass, error)) return false;
    } else {
        stripes = job->profiles;
        stripes.base = (float *)stripes.base + PROFILE_STRIPES * stripes.line_stride;
        if (!backend->smooth_level(device, job, error) || !backend->mean_stripes(device, job, error)) return false;
    }
    const Extent views = {job->extent.planes, job->views, job->columns, NULL};
    return backend->mix_lines(
        device, &(MixLinesJob){views, stripes, job->sinograms, rings->synthesis, corrections->harmonics, true}, error);
}

/* For `stripes`, after the plain offsets are gone: what differs from view to view. */
static bool level_sorted_columns(const RingRemover *rings, const RingJob *profile, Error *error) {
    Device *device = rings->device;
    const Backend *backend = device->backend;
    RingJob columns = *profile, runs = *profile;
    columns.extent = (Extent){profile->extent.planes, profile->columns, profile->views, NULL};
    runs.extent = (Extent){profile->extent.planes, divide_up(profile->columns, STRIPE_RUN), profile->views, NULL};
    return backend->roughness(device, profile, error) && backend->find_dead(device, profile, error) &&
           backend->gather_columns(device, &columns, error) && backend->sort_columns(device, &columns, error) &&
           backend->column_level(device, profile, error) && backend->smooth_level(device, profile, error) &&
           backend->choose_width(device, profile, error) && backend->level_ranks(device, &runs, error);
}

bool rings_remove(const RingRemover *rings, Planes sinograms, Span slices, Error *error) {
    const Plan *plan = rings->plan;
    const CorrectionSettings *settings = &plan->settings.correction;
    if (settings->rings == RINGS_NONE) return true;
    const bool has_floor = plan->scan->values != VALUES_LINE_INTEGRALS;
    RingJob job = {{slices, 1, plan->selection.width, NULL},
                   sinograms,
                   rings->profiles,
                   rings->sorted,
                   rings->order,
                   plan->selection.views,
                   plan->selection.width,
                   settings->rings_width_px,
                   max_int(settings->rings_large_width_px, settings->rings_width_px),
                   (float)settings->rings_snr,
                   has_floor ? (float)(-0.25 * log(settings->min_transmission)) : INFINITY};
    job.sinograms.origin = job.sorted.origin = job.order.origin = slices.first;
    return rings->device->backend->enter(rings->device, STAGE_RINGS, error) && subtract_harmonics(rings, &job, error) &&
           (settings->rings != RINGS_STRIPES || level_sorted_columns(rings, &job, error)) &&
           rings->device->backend->enter(rings->device, STAGE_NONE, error);
}
