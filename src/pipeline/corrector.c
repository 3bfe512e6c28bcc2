#include "pipeline/corrector.h"

#include <string.h>

/* Pinning memory takes long, so a slab's rows come in parts of at most this size. Smaller ones leave the readers idle
 * more often. */
#define DELIVERY_BYTES (192 * MEBIBYTE)

/* Cutting between views leaves each read as long as it was, unless views are stored or compressed together. */
DeliverySize corrector_delivery_size(const Plan *plan, int slab) {
    const Input *input = plan->input;
    const int rows = min_int(slab + 2 * plan->corrections.list[0].reach, input->scan->rows);
    const bool apart =
        input->scan->order == ORDER_PROJECTIONS && input->scan->frames[FRAMES_VIEWS].frames_decoded_together == 1;
    const int64_t view_bytes =
        (int64_t)rows * input->scan->columns * pixel_bytes(input->scan->frames[FRAMES_VIEWS].type);
    const int all = input->selection.views, most = (int)max_int64(DELIVERY_BYTES / view_bytes, pool_size(input->pool));
    const int views = apart ? divide_up(all, divide_up(all, most)) : all;
    const Input part = input_of_views(input, (Span){0, views});
    return (DeliverySize){.rows = rows, .views = views, .bytes = row_block_bytes(&part, rows)};
}

static int64_t first_event(const Plan *plan, int correction, int row) {
    return ((int64_t)correction * plan->input->scan->rows + row) * EVENT_KINDS;
}

int64_t corrector_event_count(const Plan *plan) {
    return first_event(plan, plan->corrections.frame_count, 0);
}

Span corrector_event_span(const Plan *plan, int correction, Span sinograms) {
    const Corrections *corrections = &plan->corrections;
    if (!corrections->list[correction].kind->counts_events || span_length(sinograms) <= 0) return (Span){0, 0};
    int binning = 1;
    for (int later = correction + 1; later < corrections->frame_count; later++)
        binning *= corrections->list[later].binning;
    const int *rows = plan->geometry.sinogram_rows;
    return (Span){(int)first_event(plan, correction, rows[sinograms.first] * binning),
                  (int)first_event(plan, correction, (rows[sinograms.end - 1] + 1) * binning)};
}

void corrector_sum_events(const Plan *plan, const unsigned long long *events, Span sinograms,
                          int64_t sums[EVENT_KINDS]) {
    for (int sinogram = sinograms.first; sinogram < sinograms.end; sinogram++)
        for (int i = 0; i < plan->corrections.frame_count; i++) {
            const Span span = corrector_event_span(plan, i, (Span){sinogram, sinogram + 1});
            for (int at = span.first; at < span.end; at++) sums[at % EVENT_KINDS] += (int64_t)events[at];
        }
}

/* Laid out like a RowBlock, so that an upload is one long piece per line. */
static Planes take_upload_buffer(Arena *arena, int capacity, int lines, int columns, int element_bytes) {
    const int64_t line = (int64_t)capacity * columns;
    return (Planes){.base = arena_take(arena, line * lines * element_bytes),
                    .plane_stride = columns,
                    .line_stride = line,
                    .capacity = capacity};
}

/* A buffer holds what its reader needs at once. A writer that makes whole blocks may overshoot by all but one row. */
static int buffer_rows(const Correction *reader, int writer_block) {
    const int at_once = reader->batch * reader->binning + 2 * reader->reach;
    return min_int(at_once + max_int(writer_block - 1, 0), reader->in.rows);
}

void corrector_reserve(Corrector *corrector, const Plan *plan, int slab, double memory_share, Arena *arena) {
    const Scan *scan = plan->input->scan;
    const int views = plan->geometry.views, count = plan->corrections.frame_count;
    *corrector = (Corrector){.device = arena->device, .plan = plan, .slab = slab};
    corrector->corrections = corrections_reserve(&plan->corrections, slab, memory_share, arena);
    RollingRows *inputs = corrector->inputs = arena_state(arena, NULL, (size_t)(count + 1) * sizeof *inputs);
    if (!inputs) return;
    const Correction *list = corrector->corrections.list;
    const int raw_rows = buffer_rows(&list[0], corrector_delivery_size(plan, slab).rows);
    inputs[0].rows =
        take_upload_buffer(arena, raw_rows, views, scan->columns, pixel_bytes(scan->frames[FRAMES_VIEWS].type));
    corrector->references =
        take_upload_buffer(arena, raw_rows, reference_count(plan->input), scan->columns, sizeof(float));
    for (int i = count - 1; i > 0; i--)
        inputs[i].rows = list[i].in_place
                             ? inputs[i + 1].rows
                             : arena_planes(arena, buffer_rows(&list[i], list[i - 1].block), views, list[i].in.columns);
    const int held = plan->method.kind->prepare ? slab : most_sinograms_needed(plan, slab);
    corrector->sinograms.rows = arena_planes(arena, held, views, plan->geometry.columns);
    corrector->events = arena_zeros(arena, corrector_event_count(plan) * (int64_t)sizeof *corrector->events);
}

void corrector_restart(Corrector *corrector) {
    for (int i = 0; i <= corrector->corrections.frame_count; i++) corrector->inputs[i].end = 0;
    corrector->sinograms.end = 0;
}

static bool upload_rows(Device *device, const Planes *buffer, const RowBlock *block, const void *from, Span lines,
                        int element_bytes, Error *error) {
    const int64_t row_bytes = buffer->plane_stride * element_bytes;
    for (int done = 0, count; done < block->count; done += count) {
        const int slot = block->rows[done] % buffer->capacity;
        count = min_int(block->count - done, buffer->capacity - slot);
        const Copy copy = {.to = (char *)buffer->base + ((int64_t)lines.first * buffer->capacity + slot) * row_bytes,
                           .from = (const char *)from + done * row_bytes,
                           .to_stride = buffer->capacity * row_bytes,
                           .from_stride = block->count * row_bytes,
                           .bytes = count * row_bytes,
                           .lines = span_length(lines)};
        if (!device->backend->upload(device, &copy, error)) return false;
    }
    return true;
}

/* An upload overwrites old rows, so it follows their last use; that is early in a slab, and the rest overlaps it. */
static bool receive_raw(Corrector *corrector, int end, Error *error) {
    Device *device = corrector->device;
    const Backend *backend = device->backend;
    const Input *input = corrector->plan->input;
    RollingRows *raw = &corrector->inputs[0];
    while (raw->end < end) {
        Delivery delivery;
        if (!queue_pop(corrector->filled, &delivery, error)) return false;
        const RowBlock *block = delivery.block;
        if (delivery.views.end == input->selection.views) raw->end = block->rows[block->count - 1] + 1;
        if (!backend->follow(device, LANE_UPLOAD, FENCE_RAW_USED, error) ||
            !upload_rows(device, &raw->rows, block, block->views, delivery.views,
                         pixel_bytes(input->scan->frames[FRAMES_VIEWS].type), error) ||
            (delivery.views.first == 0 && !upload_rows(device, &corrector->references, block, block->references,
                                                       (Span){0, reference_count(input)}, sizeof(float), error)) ||
            !backend->signal(device, LANE_UPLOAD, delivery.fence, error) ||
            !backend->follow(device, LANE_COMPUTE, delivery.fence, error) ||
            !queue_push(corrector->spent, &delivery, error))
            return false;
    }
    return true;
}

static bool correct_frames(Corrector *corrector, int index, Span rows, Error *error) {
    Device *device = corrector->device;
    const Correction *correction = &corrector->corrections.list[index];
    CorrectionJob job = {
        .extent = {.planes = rows, .lines = corrector->plan->geometry.views, .columns = correction->out.columns},
        .in = corrector->inputs[index].rows,
        .out = corrector->inputs[index + 1].rows,
        .held = correction_input(correction, rows),
        .references = corrector->references};
    if (!device->backend->enter(device, correction->kind->stage, error)) return false;
    if (correction->kind->counts_events) {
        /* A row may be made again, for another range. Its counts then replace the earlier ones. */
        job.extent.events = corrector->events + first_event(corrector->plan, index, rows.first);
        const int64_t bytes = (int64_t)span_length(rows) * EVENT_KINDS * (int64_t)sizeof *job.extent.events;
        if (!device->backend->clear(device, job.extent.events, bytes, error)) return false;
    }
    return correction->kind->run(correction, device, &job, error) &&
           (index > 0 || device->backend->signal(device, LANE_COMPUTE, FENCE_RAW_USED, error)) &&
           leave_stage(device, error);
}

/* Brings the output of correction `index` up to the end of `wanted`. Index -1 is the scan. */
static bool make_rows(Corrector *corrector, int index, Span wanted, Error *error) {
    if (index < 0) return receive_raw(corrector, wanted.end, error);
    const Correction *correction = &corrector->corrections.list[index];
    const Span made = correction_output(correction, wanted);
    int *end = &corrector->inputs[index + 1].end;
    for (*end = max_int(*end, made.first); *end < made.end;) {
        const Span rows = {*end, min_int(*end + correction->batch, made.end)};
        if (!make_rows(corrector, index - 1, correction_input(correction, rows), error) ||
            !correct_frames(corrector, index, rows, error))
            return false;
        *end = rows.end;
    }
    return true;
}

/* The last correction of frames writes straight into the sinograms. Its planes are rows, so the origin is moved. */
static bool fill_sinograms(Corrector *corrector, Span sinograms, Error *error) {
    const int count = corrector->corrections.frame_count;
    while (sinograms.first < sinograms.end) {
        const Span rows = leading_rows(corrector->plan, sinograms);
        corrector->inputs[count].rows = corrector->sinograms.rows;
        corrector->inputs[count].rows.origin = rows.first - sinograms.first;
        if (!make_rows(corrector, count - 1, rows, error)) return false;
        sinograms.first += span_length(rows);
    }
    return true;
}

/* Neighbours in the list that share a stage are timed as one. */
static bool correct_sinograms(Corrector *corrector, Span sinograms, Error *error) {
    Device *device = corrector->device;
    const Geometry *geometry = &corrector->plan->geometry;
    const CorrectionJob job = {.extent = {.planes = sinograms, .lines = geometry->views, .columns = geometry->columns},
                               .in = corrector->sinograms.rows,
                               .out = corrector->sinograms.rows,
                               .held = sinograms};
    const char *stage = "";
    for (int i = corrector->corrections.frame_count; i < corrector->corrections.count; i++) {
        const Correction *correction = &corrector->corrections.list[i];
        if (strcmp(stage, correction->kind->stage) != 0 &&
            !device->backend->enter(device, correction->kind->stage, error))
            return false;
        if (!correction->kind->run(correction, device, &job, error)) return false;
        stage = correction->kind->stage;
    }
    return leave_stage(device, error);
}

bool corrector_make(Corrector *corrector, Span wanted, Error *error) {
    int *end = &corrector->sinograms.end;
    for (*end = max_int(*end, wanted.first); *end < wanted.end;) {
        const Span batch = {*end, min_int(*end + corrector->slab, wanted.end)};
        if (!fill_sinograms(corrector, batch, error) || !correct_sinograms(corrector, batch, error)) return false;
        *end = batch.end;
    }
    return true;
}
