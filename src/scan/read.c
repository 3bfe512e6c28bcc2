/* scan_read(): frames and rows become planes and lines of stacks. */
#include "scan/read.h"

#include <stdio.h>

#include "base/order.h"
#include "scan/calibration.h"
#include "scan/flip.h"
#include "scan/sources.h"

enum { LEAST_TASK_BYTES = 64 << 10, MOST_TASK_BYTES = 1 << 20, TASKS_PER_THREAD = 4, FILES_PER_CHECK = 16 };
enum { LARGE_READ_BYTES = 8 << 20 };

/* Zero is a sound line integral, so there it marks what was never written only if no other value does. */
bool scan_plane_is_blank(const Scan *scan, int plane, bool *blank, Error *error) {
    const Stack *stack = views_of(scan)->stack;
    DecoderCache *decoders = &scan->sources->decoders;
    if (!scan_may_hold_zeros(scan)) return stack_plane_is_blank(stack, plane, decoders, blank, error);
    return stack_plane_holds_only(stack, plane, stack->fill, decoders, blank, error);
}

bool scan_check_signal(const Scan *scan, int plane, Error *error) {
    atomic_bool *has_signal = &scan->sources->has_signal[plane];
    bool blank = false;
    if (!*has_signal && !scan_plane_is_blank(scan, plane, &blank, error)) return false;
    *has_signal = !blank;
    if (!blank) return true;
    const FrameSubset *views = views_of(scan);
    char content[64] = "zeros";
    if (views->stack->fill != 0) snprintf(content, sizeof content, "zeros or the fill value %g", views->stack->fill);
    if (views->sinograms)
        return FAIL(error, STATUS_INPUT,
                    "%s: %s %d holds only %s, so it was never written; copy the scan again, or "
                    "leave the row out with input.rows",
                    views->stack->name, scan->values == VALUES_VOLUME ? "slice" : "the sinogram of row",
                    scan_stored_row(scan, plane), content);
    return FAIL(error, STATUS_INPUT,
                "%s: frame %d (view %d) holds only %s, so it was never written or exposed; copy the scan again, or "
                "leave such views out with input.views or input.exclude",
                views->stack->name, plane, count_below(views->indices, views->count, plane), content);
}

static bool lines_hold_only(const StackRead *part, Pick plane, float value) {
    for (int l = 0; l < part->lines.count; l++)
        if (!pixels_all_equal(stack_read_line(part, plane, part->lines.picks[l]), part->columns, part->type, value))
            return false;
    return true;
}

/* Nearly free: the first pixel of a sound plane shows that it has signal. If all the views of a read are blank, but the
 * first has signal in other rows, these are dead rows of the detector, and the other views need not be read whole. */
static bool check_signals(const Scan *scan, const StackRead *part, Error *error) {
    int cleared = 0;
    for (int p = 0; p < part->planes.count; p++) {
        const Pick plane = part->planes.picks[p];
        if (lines_hold_only(part, plane, 0) || lines_hold_only(part, plane, views_of(scan)->stack->fill)) continue;
        scan->sources->has_signal[plane.index] = true;
        cleared++;
    }
    const bool dead_rows = cleared == 0 && scan->order == ORDER_PROJECTIONS;
    for (int p = 0; p < part->planes.count && (p == 0 || !dead_rows); p++)
        if (!scan_check_signal(scan, part->planes.picks[p].index, error)) return false;
    return true;
}

static bool check_indices(const int *indices, int count, int size, const char *what, Error *error) {
    for (int i = 0; i < count; i++)
        if (indices[i] >= size || indices[i] < (i ? indices[i - 1] : 0))
            return FAIL(error, STATUS_FAILED, "internal error: %s %d of %d was asked for out of order or range", what,
                        indices[i], size);
    return true;
}

/* Selects those of the frames asked for that lie in `subset`, whose first frame is number `first` of its kind.
 * Rows arrive in their stored order, so that neighbours are read in one piece. */
static bool select_subset(const Scan *scan, const ScanRead *read, const FrameSubset *subset, int first, ReadPlan *plan,
                          StackRead *part, Error *error) {
    const PixelType type = scan->frames[read->kind].type;
    const int64_t row_bytes = (int64_t)scan->columns * pixel_bytes(type);
    Pick *picks = heap_allocate(&plan->heap, read->row_count + read->frame_count, sizeof(Pick), error);
    if (!picks) return false;
    int count = 0;
    const bool upside_down = scan_flips(scan, FLIP_VERTICAL);
    for (int i = 0; i < read->row_count; i++)
        picks[count++] = (Pick){scan_stored_row(scan, read->rows[upside_down ? read->row_count - 1 - i : i]), i};
    for (int i = 0; i < read->frame_count; i++)
        if (read->frames[i] >= first && read->frames[i] < first + subset->count)
            picks[count++] = (Pick){subset->indices[read->frames[i] - first], i};
    const Picks rows = {picks, read->row_count, row_bytes};
    const Picks frames = {picks + read->row_count, count - read->row_count, row_bytes * read->row_count};
    *part = (StackRead){.planes = subset->sinograms ? rows : frames,
                        .lines = subset->sinograms ? frames : rows,
                        .columns = scan->columns,
                        .type = type,
                        .pixels = read->pixels,
                        .large = frames.stride * read->frame_count >= LARGE_READ_BYTES};
    return true;
}

bool scan_read(const Scan *scan, const ScanRead *read, Pool *pool, Error *error) {
    const FrameSet *set = &scan->frames[read->kind];
    if (!check_indices(read->frames, read->frame_count, set->count, "frame", error) ||
        !check_indices(read->rows, read->row_count, scan->rows, "row", error))
        return false;
    const int64_t bytes = (int64_t)read->frame_count * read->row_count * scan->columns * pixel_bytes(set->type);
    if (bytes == 0) return true;
    const int64_t share = bytes / TASKS_PER_THREAD / pool_size(pool);
    ReadPlan plan = {.task_bytes = min_int64(max_int64(share, LEAST_TASK_BYTES), MOST_TASK_BYTES)};
    StackRead part = {0};
    bool ok = true;
    for (int i = 0, first = 0; ok && i < scan->sources->subset_counts[read->kind]; i++) {
        const FrameSubset *subset = &scan->sources->subsets[read->kind][i];
        ok = select_subset(scan, read, subset, first, &plan, &part, error) &&
             read_plan_add(&plan, subset->stack, &part, error);
        first += subset->count;
    }
    ok = ok && read_plan_run(&plan, &scan->sources->decoders, pool, error);
    if (ok && read->kind == FRAMES_VIEWS && (!scan_may_hold_zeros(scan) || views_of(scan)->stack->fill != 0))
        ok = check_signals(scan, &part, error);
    read_plan_release(&plan);
    return ok && flip_frames(scan, read->pixels, set->type, read->frame_count, read->row_count, pool, error) &&
           scan_restore_values(scan, read->pixels, bytes / pixel_bytes(set->type), pool, error);
}

bool scan_check_unchanged(const Scan *scan, Error *error) {
    ScanSources *sources = scan->sources;
    const unsigned files = (unsigned)sources->file_count,
                   count = (unsigned)min_int(sources->file_count, FILES_PER_CHECK);
    const unsigned first = atomic_fetch_add(&sources->files_checked, count);
    for (unsigned i = 0; i < count; i++)
        if (!input_file_check_unchanged(sources->files[(first + i) % files].file, error)) return false;
    return true;
}
