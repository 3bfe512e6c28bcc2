#include "scan/builder.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/log.h"

ScanBuilder *builder_create(const InputSettings *input, Pool *pool, Error *error) {
    ScanBuilder *builder = allocate(1, sizeof *builder, error);
    Scan *scan = allocate(1, sizeof *scan, error);
    ScanSources *sources = allocate(1, sizeof *sources, error);
    if (!builder || !scan || !sources) {
        free(builder);
        free(scan);
        free(sources);
        return NULL;
    }
    pthread_mutex_init(&sources->decoders.lock, NULL);
    *scan = (Scan){.pixel_size_um = NAN, .energy_kev = NAN, .propagation_distance_mm = NAN, .sources = sources};
    scan->origin = (Origin){.binning = 1,
                            .row_step = 1,
                            .center = NAN,
                            .source_distance_mm = NAN,
                            .center_row = NAN,
                            .laminography_deg = NAN,
                            .opaque_level = INFINITY};
    for (int kind = 0; kind < FRAME_KINDS; kind++) scan->frames[kind].rows_decoded_together = 1;
    *builder = (ScanBuilder){.input = input, .pool = pool, .scan = scan};
    return builder;
}

void scan_close(Scan *scan) {
    if (!scan) return;
    ScanSources *sources = scan->sources;
    for (int i = 0; i < sources->stack_count; i++) stack_destroy(sources->stacks[i]);
    decoder_cache_release(&sources->decoders);
    heap_free(&sources->heap);
    free(sources->files);
    free(sources);
    free(scan);
}

void *builder_allocate(const ScanBuilder *builder, int count, size_t element_size, Error *error) {
    return heap_allocate(&builder->scan->sources->heap, count, element_size, error);
}

void builder_destroy(ScanBuilder *builder) {
    if (!builder) return;
    scan_close(builder->scan);
    free(builder);
}

void builder_note(ScanBuilder *builder, const char *label, const char *format, ...) {
    if (builder->note_count == MAX_NOTES) return;
    char *note = builder->notes[builder->note_count++];
    const int used = snprintf(note, sizeof builder->notes[0], "%-9s ", label);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note + used, sizeof builder->notes[0] - (size_t)used, format, arguments);
    va_end(arguments);
}

void builder_need(ScanBuilder *builder, const char *key, const Error *reason) {
    if (builder->need_count < MAX_NEEDS) builder->needs[builder->need_count++] = (Need){key, *reason};
}

const Stack *builder_keep_stack(ScanBuilder *builder, Stack *stack) {
    ScanSources *sources = builder->scan->sources;
    if (stack) sources->stacks[sources->stack_count++] = stack;
    return stack;
}

/* Appends the frames of that kind, or with no `kinds` all frames, to the scan's. */
static bool add_subset(ScanBuilder *builder, FrameKind kind, const Stack *stack, bool sinograms, const uint8_t *kinds,
                       Error *error) {
    Scan *scan = builder->scan;
    const int frames = sinograms ? stack->lines : stack->planes;
    FrameSubset subset = {
        .stack = stack, .sinograms = sinograms, .indices = builder_allocate(builder, frames, sizeof(int), error)};
    if (!subset.indices) return false;
    for (int i = 0; i < frames; i++)
        if (!kinds || kinds[i] == kind) subset.indices[subset.count++] = i;
    if (subset.count == 0) return true;
    scan->sources->subsets[kind][scan->sources->subset_counts[kind]++] = subset;
    FrameSet *set = &scan->frames[kind];
    set->count += subset.count;
    if (stack->type > set->type) set->type = stack->type;
    const int together = min_int(sinograms ? stack->block_planes : stack->block_lines, scan->rows);
    set->rows_decoded_together = max_int(set->rows_decoded_together, together);
    set->frames_decoded_together =
        max_int(set->frames_decoded_together, sinograms ? stack->block_lines : stack->block_planes);
    scan->scratch_bytes_per_thread = max_int64(scan->scratch_bytes_per_thread, stack->scratch_bytes);
    return true;
}

bool builder_set_shape(ScanBuilder *builder, const StoredFrames *views, Error *error) {
    Scan *scan = builder->scan;
    const Stack *stack = views->stack;
    if (stack->planes == 0 || stack->lines == 0 || stack->columns == 0)
        return FAIL(error, STATUS_INPUT, "%s is empty (%d x %d x %d); the scan wrote no frames", stack->name,
                    stack->planes, stack->lines, stack->columns);
    scan->order = builder->input->order != ORDER_AUTO ? builder->input->order : views->order;
    if (scan->order == ORDER_AUTO) scan->order = stack->planes == 1 ? ORDER_SINOGRAMS : ORDER_PROJECTIONS;
    const bool sinograms = scan->order == ORDER_SINOGRAMS;
    scan->rows = sinograms ? stack->planes : stack->lines;
    scan->columns = stack->columns;
    builder->stored_frames = sinograms ? stack->lines : stack->planes;
    return true;
}

bool builder_add_views(ScanBuilder *builder, const StoredFrames *views, Error *error) {
    const Scan *scan = builder->scan;
    const Stack *stack = views->stack;
    const bool sinograms = scan->order == ORDER_SINOGRAMS;
    if (!add_subset(builder, FRAMES_VIEWS, stack, sinograms, builder->kinds, error)) return false;
    const bool stated = builder->input->order != ORDER_AUTO || views->order != ORDER_AUTO;
    builder->maybe_sinograms = !stated && !sinograms && !builder->kinds;
    const char *order = !sinograms ? "" : stated ? ", stored as sinograms" : ", a lone image taken as one sinogram";
    const int count = scan->frames[FRAMES_VIEWS].count;
    if (builder->input->values == VALUES_VOLUME)
        builder_note(builder, "slices", "%d of %d x %d%s%s (%s)", scan->rows, scan->columns, count,
                     views->where[0] ? " at " : "", views->where, stack->storage);
    else
        builder_note(builder, "views", "%d of %d row%s x %d columns%s%s%s (%s)", count, scan->rows,
                     scan->rows > 1 ? "s" : "", scan->columns, views->where[0] ? " at " : "", views->where, order,
                     stack->storage);
    return count > 0 ||
           FAIL(error, STATUS_INPUT, "%s has no frame keyed as a view; name the file with the views", stack->name);
}

/* Flats and darks need not be stored in the order of the views; their shape usually tells. */
static bool find_order(const ScanBuilder *builder, FrameKind kind, const StoredFrames *frames, bool *sinograms,
                       Error *error) {
    const Scan *scan = builder->scan;
    const Stack *stack = frames->stack;
    const bool as_frames = stack->lines == scan->rows;
    const bool as_sinograms =
        stack->planes == scan->rows && (scan->order == ORDER_SINOGRAMS || frames->order == ORDER_SINOGRAMS);
    const bool fit_sinograms = builder->maybe_sinograms && stack->columns == scan->columns &&
                               (stack->lines == builder->stored_frames || stack->planes == builder->stored_frames);
    if (stack->columns != scan->columns || (!as_frames && !as_sinograms))
        return FAIL(error, STATUS_INPUT,
                    "%s holds %d x %d x %d pixels, but the views have %d rows x %d columns; set input.%s to those of "
                    "this scan%s",
                    stack->name, stack->planes, stack->lines, stack->columns, scan->rows, scan->columns,
                    frame_kind_name(kind), fit_sinograms ? SINOGRAM_REMEDY : "");
    *sinograms = as_sinograms;
    if (!as_frames || !as_sinograms || scan->rows == 1) return true;
    *sinograms = frames->order == ORDER_AUTO ? !frames->pages : frames->order == ORDER_SINOGRAMS;
    if (frames->order == ORDER_AUTO)
        log_warning("%s has as many frames as rows, so its order is not certain; it is read as %s", stack->name,
                    *sinograms ? "sinograms, like the views" : "one frame per page");
    return true;
}

bool builder_add_references(ScanBuilder *builder, FrameKind kind, const StoredFrames *frames, Error *error) {
    const char *name = frame_kind_name(kind);
    const int before = builder->scan->frames[kind].count;
    bool sinograms = false;
    if (!find_order(builder, kind, frames, &sinograms, error) ||
        !add_subset(builder, kind, frames->stack, sinograms, sinograms ? NULL : frames->kinds, error))
        return false;
    const int count = builder->scan->frames[kind].count - before;
    builder_note(builder, name, "%d at %s (%s)", count, frames->where, frames->stack->storage);
    return count > 0 ||
           FAIL(error, STATUS_INPUT, "%s holds no %s; set input.%s to others, or to none", frames->where, name, name);
}

bool builder_add_keyed(ScanBuilder *builder, FrameKind kind, Error *error) {
    const FrameSubset *views = views_of(builder->scan);
    if (!add_subset(builder, kind, views->stack, views->sinograms, builder->kinds, error)) return false;
    if (builder->scan->frames[kind].count)
        builder_note(builder, frame_kind_name(kind), "%d, by their key", builder->scan->frames[kind].count);
    return true;
}

bool range_has(const Range *range, int index) {
    return index >= range->start && index < range->stop && (index - range->start) % max_int(range->step, 1) == 0;
}

bool view_is_used(const InputSettings *input, int view) {
    for (int i = 0; i < input->exclude.count; i++)
        if (range_has(&input->exclude.ranges[i], view)) return false;
    return range_has(&input->views, view);
}
