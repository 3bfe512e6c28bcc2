#include "pipeline/prepared.h"

#include "base/stop.h"

static int64_t line_bytes(const Prepared *prepared) {
    return (int64_t)prepared->method->prepared.values * prepared->method->prepared.value_bytes;
}

static Planes take_planes(const Prepared *prepared, int capacity, int views, Arena *arena) {
    const int64_t line = prepared->method->prepared.values;
    return (Planes){.base = arena_take(arena, line_bytes(prepared) * capacity * views),
                    .plane_stride = line * views,
                    .line_stride = line,
                    .capacity = capacity};
}

void prepared_reserve(Prepared *prepared, Corrector *corrector, Method *method, int chunk_views, Arena *arena) {
    const int views = corrector->plan->geometry.views,
              capacity = most_sinograms_needed(corrector->plan, corrector->slab);
    *prepared = (Prepared){.corrector = corrector, .method = method, .chunk_views = chunk_views, .scratch.file = -1};
    prepared->held = take_planes(prepared, capacity, chunk_views ? chunk_views : views, arena);
    if (chunk_views) {
        prepared->fresh = take_planes(prepared, corrector->slab, views, arena);
        prepared->piece = arena_state(arena, NULL, PREPARED_PIECE_BYTES);
    } else { /* the rows of one view are read together, so they lie together */
        prepared->held.plane_stride = method->prepared.values;
        prepared->held.line_stride = prepared->held.plane_stride * capacity;
    }
}

bool prepared_open(Prepared *prepared, Error *error) {
    return !prepared->chunk_views ||
           scratch_open(&prepared->scratch, prepared->corrector->plan->input->settings->output.path, error);
}

void prepared_close(Prepared *prepared) {
    if (prepared->chunk_views) scratch_close(&prepared->scratch);
}

/* Moves these views of one sinogram from `fresh` to the file, or from the file to `held`. */
static bool move_views(const Prepared *prepared, int sinogram, Span views, bool to_file, Error *error) {
    Device *device = prepared->corrector->device;
    const Planes *planes = to_file ? &prepared->fresh : &prepared->held;
    char *on_device = (char *)planes->base + line_offset(planes, sinogram, 0) * prepared->method->prepared.value_bytes;
    const int64_t slot = sinogram % prepared->held.capacity, total = span_length(views) * line_bytes(prepared),
                  in_file = (slot * prepared->corrector->plan->geometry.views + views.first) * line_bytes(prepared);
    bool ok = true;
    for (int64_t at = 0; ok && at < total; at += PREPARED_PIECE_BYTES) {
        const int64_t bytes = min_int64(total - at, PREPARED_PIECE_BYTES);
        ok = to_file ? device->backend->transfer(device, prepared->piece, on_device + at, bytes, error) &&
                           scratch_write(&prepared->scratch, prepared->piece, bytes, in_file + at, error)
                     : scratch_read(&prepared->scratch, prepared->piece, bytes, in_file + at, error) &&
                           device->backend->transfer(device, on_device + at, prepared->piece, bytes, error);
    }
    return ok;
}

static bool make_sinograms(Prepared *prepared, Span wanted, Error *error) {
    Corrector *corrector = prepared->corrector;
    const Geometry *geometry = &corrector->plan->geometry;
    for (prepared->end = max_int(prepared->end, wanted.first); prepared->end < wanted.end;) {
        const Span most = {prepared->end, min_int(prepared->end + corrector->slab, wanted.end)};
        const PrepareJob job = {.sinograms = leading_run(geometry->sinogram_rows, most),
                                .in = corrector->sinograms.rows,
                                .out = prepared->chunk_views ? prepared->fresh : prepared->held};
        if (!keep_running(error) || !corrector_make(corrector, job.sinograms, error) ||
            !prepared->method->kind->prepare(prepared->method, corrector->device, &job, error) ||
            !leave_stage(corrector->device, error))
            return false;
        for (int sinogram = job.sinograms.first; prepared->chunk_views && sinogram < job.sinograms.end; sinogram++)
            if (!move_views(prepared, sinogram, (Span){0, geometry->views}, true, error)) return false;
        prepared->end = job.sinograms.end;
    }
    return true;
}

bool prepared_run(Prepared *prepared, MethodJob job, Error *error) {
    Device *device = prepared->corrector->device;
    const Plan *plan = prepared->corrector->plan;
    const Span wanted = sinograms_needed(plan, job.voxels.slices);
    const int views = plan->geometry.views, chunk = prepared->chunk_views ? prepared->chunk_views : views;
    if (job.starts_range) prepared->end = 0;
    if (!make_sinograms(prepared, wanted, error)) return false;
    job.sinograms = prepared->held;
    for (int first = 0; first < views; first += chunk) {
        job.views = (Span){first, min_int(first + chunk, views)};
        for (int sinogram = wanted.first; prepared->chunk_views && sinogram < wanted.end; sinogram++)
            if (!move_views(prepared, sinogram, job.views, false, error)) return false;
        if (!keep_running(error) || !prepared->method->kind->run(prepared->method, device, &job, error) ||
            !leave_stage(device, error))
            return false;
    }
    return true;
}
