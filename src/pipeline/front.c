#include "pipeline/front.h"

#include <string.h>

int front_block_rows(int slab) {
    return slab + 2 * FILL_REACH_ROWS;
}

int64_t front_event_count(const Plan *plan) {
    return (int64_t)(plan->scan->rows + plan->selection.binned_rows) * EVENT_KINDS;
}

static int rows_read_at_once(const Link *link) {
    return link->chunk * link->scale + 2 * link->reach;
}

/* Laid out like a RowBlock, so that an upload is one long piece per line. */
static Planes take_upload_ring(Arena *arena, int capacity, int lines, int columns, int element_bytes) {
    const int64_t line = (int64_t)capacity * columns;
    return (Planes){arena_take(arena, line * lines * element_bytes), columns, line, capacity, 0};
}

static int link_columns(const Plan *plan, Stage stage) {
    return plan->selection.width * (stage < STAGE_BINNING ? plan->selection.binning : 1);
}

void front_create(Front *front, const Plan *plan, const Chain *chain, int slab, Arena *arena) {
    const Scan *scan = plan->scan;
    const Corrections *corrections = &plan->corrections;
    const int views = plan->selection.views;
    *front = (Front){.device = arena->device, .plan = plan, .chain = *chain};
    /* A ring holds what its reader needs at once, and what its writer makes beyond that. */
    const int raw_rows = min_int(rows_read_at_once(&chain->links[0]) + front_block_rows(slab) - 1, scan->rows);
    front->raw = take_upload_ring(arena, raw_rows, views, scan->columns, pixel_bytes(scan->frames[FRAMES_VIEWS].type));
    front->references = take_upload_ring(arena, raw_rows, reference_count(plan), scan->columns, sizeof(float));
    for (int i = 0; i < chain->count - !chain->logarithm_last; i++) {
        const Link *link = &chain->links[i];
        const int needed = i + 1 < chain->count ? rows_read_at_once(link + 1) : slab;
        const int capacity =
            min_int(needed + (link->stage == STAGE_PHASE ? link->chunk - 1 : 0), link->input_rows / link->scale);
        front->outputs[i] = arena_planes(arena, capacity, views, link_columns(plan, link->stage));
    }
    if (plan->references.mix)
        front->flat_mix = arena_copy(arena, plan->references.mix, views * (int64_t)sizeof(FlatMix));
    if (corrections->beam) {
        front->beam_levels = arena_planes(arena, slab, 1, views);
        front->air_columns = arena_copy(arena, corrections->air_columns, corrections->air_count * (int64_t)sizeof(int));
    }
    if (corrections->unsharp.values) {
        front->unsharp_rows = arena_planes(arena, slab, views, plan->selection.width);
        front->unsharp_taps = arena_taps(arena, &corrections->unsharp);
    }
    front->events = arena_zeros(arena, front_event_count(plan) * (int64_t)sizeof *front->events);
}

void front_restart(Front *front) {
    front->raw_end = 0;
    memset(front->output_ends, 0, sizeof front->output_ends);
}

static bool upload_rows(Device *device, const Planes *ring, const RowBlock *block, const void *from, int lines,
                        int element_bytes, Error *error) {
    const int64_t row_bytes = ring->plane_stride * element_bytes;
    for (int done = 0, count; done < block->count; done += count) {
        const int slot = block->rows[done] % ring->capacity;
        count = min_int(block->count - done, ring->capacity - slot);
        const Copy copy = {(char *)ring->base + slot * row_bytes,
                           (const char *)from + done * row_bytes,
                           ring->capacity * row_bytes,
                           block->count * row_bytes,
                           count * row_bytes,
                           lines};
        if (!device->backend->upload(device, &copy, error)) return false;
    }
    return true;
}

/* An upload overwrites old rows, so it follows their last use; that is early in a slab, and the rest overlaps it. */
static bool receive_raw(Front *front, int end, Error *error) {
    Device *device = front->device;
    const Backend *backend = device->backend;
    const Plan *plan = front->plan;
    while (front->raw_end < end) {
        Delivery delivery;
        if (!queue_pop(front->filled, &delivery, error)) return false;
        const RowBlock *block = delivery.block;
        front->raw_end = block->rows[block->count - 1] + 1;
        if (!backend->follow(device, LANE_UPLOAD, FENCE_RAW_USED, error) ||
            !upload_rows(device, &front->raw, block, block->views, plan->selection.views,
                         pixel_bytes(plan->scan->frames[FRAMES_VIEWS].type), error) ||
            !upload_rows(device, &front->references, block, block->references, reference_count(plan), sizeof(float),
                         error) ||
            !backend->signal(device, LANE_UPLOAD, delivery.fence, error) ||
            !backend->follow(device, LANE_COMPUTE, delivery.fence, error) ||
            !queue_push(front->spent, &delivery, error))
            return false;
    }
    return true;
}

/* Counting a row again replaces its counts. */
static bool count_events(Front *front, Extent *extent, int first_counter_row, Error *error) {
    extent->events = front->events + (int64_t)(first_counter_row + extent->planes.first) * EVENT_KINDS;
    const int64_t bytes = (int64_t)span_length(extent->planes) * EVENT_KINDS * (int64_t)sizeof *extent->events;
    return front->device->backend->clear(front->device, extent->events, bytes, error);
}

static bool normalise(Front *front, Extent extent, Planes out, Error *error) {
    NormaliseJob job = normalise_job(front->plan, extent, front->raw, front->references, out);
    job.flat_mix = front->flat_mix;
    job.to_line_integrals = !front->chain.logarithm_last;
    Device *device = front->device;
    return count_events(front, &job.extent, 0, error) && device->backend->normalise(device, &job, error) &&
           device->backend->signal(device, LANE_COMPUTE, FENCE_RAW_USED, error);
}

static bool follow_beam(Front *front, Extent extent, Planes in, Planes out, Error *error) {
    BeamJob job = {{extent.planes, 1, extent.lines, NULL},
                   in,
                   front->beam_levels,
                   out,
                   extent.columns,
                   front->air_columns,
                   front->plan->corrections.air_count,
                   !front->chain.logarithm_last};
    if (!front->device->backend->beam_level(front->device, &job, error)) return false;
    job.extent = extent;
    return front->device->backend->beam_scale(front->device, &job, error);
}

/* (1 + a) I - a Gaussian(I) */
static bool unsharp(Front *front, Extent extent, Span held, Planes in, Planes out, Error *error) {
    const float amount = (float)front->plan->settings.phase.unsharp_amount;
    const int radius = front->plan->corrections.unsharp.radius;
    const BlurJob down = {extent, in, front->unsharp_rows, AXIS_PLANES, held, front->unsharp_taps, radius, in, 1, 0};
    const BlurJob across = {
        extent,  front->unsharp_rows, out, AXIS_COLUMNS, {0, extent.columns}, front->unsharp_taps, radius, in,
        -amount, 1 + amount};
    return front->device->backend->blur(front->device, &down, error) &&
           front->device->backend->blur(front->device, &across, error);
}

static bool run_link(Front *front, int link, Span rows, Error *error) {
    Device *device = front->device;
    const Plan *plan = front->plan;
    const Stage stage = front->chain.links[link].stage;
    const Extent extent = {rows, plan->selection.views, link_columns(plan, stage), NULL};
    const Span held = link_input(&front->chain, link, rows);
    const Planes in = front->outputs[max_int(link - 1, 0)], out = front->outputs[link];
    switch (stage) {
    case STAGE_NORMALISE: return normalise(front, extent, out, error);
    case STAGE_ZINGERS:
        return device->backend->zingers(device,
                                        &(ZingerJob){extent, in, out, plan->scan->rows,
                                                     (float)plan->settings.correction.zingers,
                                                     !front->chain.logarithm_last},
                                        error);
    case STAGE_BINNING: return device->backend->bin(device, &(BinJob){extent, in, out, plan->selection.binning}, error);
    case STAGE_BEAM: return follow_beam(front, extent, in, out, error);
    case STAGE_PHASE:
        return device->backend->phase(device,
                                      &(PhaseJob){in, out, rows, held, extent.lines, extent.columns,
                                                  front->chain.phase_frame, plan->corrections.phase_strength},
                                      error);
    default: return unsharp(front, extent, held, in, out, error);
    }
}

static bool make_rows(Front *front, int link, Span wanted, Error *error) {
    if (link < 0) return receive_raw(front, wanted.end, error);
    Device *device = front->device;
    const Link *own = &front->chain.links[link];
    const Span made = link_output(&front->chain, link, wanted);
    int *end = &front->output_ends[link];
    for (*end = max_int(*end, made.first); *end < made.end;) {
        const Span rows = {*end, min_int(*end + own->chunk, made.end)};
        if (!make_rows(front, link - 1, link_input(&front->chain, link, rows), error) ||
            !device->backend->enter(device, own->stage, error) || !run_link(front, link, rows, error) ||
            !device->backend->enter(device, STAGE_NONE, error))
            return false;
        *end = rows.end;
    }
    return true;
}

static bool take_logarithms(Front *front, Span rows, Planes sinograms, Error *error) {
    Device *device = front->device;
    const Plan *plan = front->plan;
    LogarithmJob job = {{rows, plan->selection.views, plan->selection.width, NULL},
                        front->outputs[front->chain.count - 1],
                        sinograms,
                        (float)plan->settings.correction.min_transmission};
    return device->backend->enter(device, STAGE_LOGARITHM, error) &&
           count_events(front, &job.extent, plan->scan->rows, error) &&
           device->backend->logarithm(device, &job, error) && device->backend->enter(device, STAGE_NONE, error);
}

bool front_make(Front *front, Span slices, Planes sinograms, Error *error) {
    const int last = front->chain.count - 1;
    for (Span run = {0, slices.first}; run.end < slices.end;) {
        run = consecutive_slices(front->plan, run.end, slices.end);
        const int first_row = front->plan->selection.slice_rows[run.first];
        const Span rows = {first_row, first_row + span_length(run)};
        sinograms.origin = first_row - (run.first - slices.first);
        if (!front->chain.logarithm_last) front->outputs[last] = sinograms;
        if (!make_rows(front, last, rows, error)) return false;
        if (front->chain.logarithm_last && !take_logarithms(front, rows, sinograms, error)) return false;
    }
    return true;
}
