/* scan_read(): frames and rows become planes and lines of stacks. */
#include "scan/read.h"

#include "scan/sources.h"

enum { LEAST_TASK_BYTES = 64 << 10, MOST_TASK_BYTES = 1 << 20, TASKS_PER_THREAD = 4 };

bool scan_check_signal(const Scan *scan, int plane, Error *error) {
    ScanSources *sources = scan->sources;
    const FrameRun *run = &sources->runs[FRAMES_VIEWS][0];
    bool blank = false;
    if (!sources->has_signal[plane] && !stack_plane_is_blank(run->stack, plane, &sources->shelf, &blank, error))
        return false;
    sources->has_signal[plane] = !blank;
    if (!blank) return true;
    if (run->sinograms)
        return FAIL(error, STATUS_INPUT,
                    "%s: the sinogram of row %d holds only zeros, so it was never written; copy the scan again, or "
                    "leave the row out with input.rows",
                    run->stack->name, plane);
    int view = 0;
    while (run->indices[view] < plane) view++;
    return FAIL(error, STATUS_INPUT,
                "%s: frame %d (view %d) holds only zeros, so it was never written or exposed; copy the scan again, or "
                "leave such views out with input.views or input.exclude",
                run->stack->name, plane, view);
}

static bool shows_signal(const StackRead *request, Pick plane) {
    const int64_t line_bytes = (int64_t)request->columns * pixel_bytes(request->type);
    for (int l = 0; l < request->lines.count; l++)
        if (!bytes_are_zero(stack_read_line(request, plane, request->lines.picks[l]), line_bytes)) return true;
    return false;
}

/* Nearly free: the first pixel of a sound plane clears it. Rows that are zero in all the views of a read are dead
 * rows, if the first view has signal elsewhere, and no reason to read the others whole. */
static bool check_signals(const Scan *scan, const StackRead *request, Error *error) {
    int cleared = 0;
    for (int p = 0; p < request->planes.count; p++) {
        if (!shows_signal(request, request->planes.picks[p])) continue;
        scan->sources->has_signal[request->planes.picks[p].index] = true;
        cleared++;
    }
    const bool dead_rows = cleared == 0 && scan->order == ORDER_PROJECTIONS;
    for (int p = 0; p < request->planes.count && (p == 0 || !dead_rows); p++)
        if (!scan_check_signal(scan, request->planes.picks[p].index, error)) return false;
    return true;
}

static bool check_indices(const int *indices, int count, int size, const char *what, Error *error) {
    for (int i = 0; i < count; i++)
        if (indices[i] >= size || indices[i] < (i ? indices[i - 1] : 0))
            return FAIL(error, STATUS_FAILED, "internal error: %s %d of %d was asked for out of order or range", what,
                        indices[i], size);
    return true;
}

/* The asked frames that lie in `run`, whose first frame is number `first` of its kind. */
static bool select_run(const Scan *scan, const ScanRead *read, const FrameRun *run, int first, ReadPlan *plan,
                       StackRead *request, Error *error) {
    const PixelType type = scan->frames[read->kind].type;
    const int64_t row_bytes = (int64_t)scan->columns * pixel_bytes(type);
    Pick *picks = read_plan_picks(plan, read->row_count + read->frame_count, error);
    if (!picks) return false;
    int count = 0;
    for (int i = 0; i < read->row_count; i++) picks[count++] = (Pick){read->rows[i], i};
    for (int i = 0; i < read->frame_count; i++)
        if (read->frames[i] >= first && read->frames[i] < first + run->count)
            picks[count++] = (Pick){run->indices[read->frames[i] - first], i};
    const Picks rows = {picks, read->row_count, row_bytes};
    const Picks frames = {picks + read->row_count, count - read->row_count, row_bytes * read->row_count};
    *request = (StackRead){.planes = run->sinograms ? rows : frames,
                           .lines = run->sinograms ? frames : rows,
                           .columns = scan->columns,
                           .type = type,
                           .pixels = read->pixels};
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
    StackRead request = {0};
    bool ok = true;
    for (int i = 0, first = 0; ok && i < scan->sources->run_counts[read->kind]; i++) {
        const FrameRun *run = &scan->sources->runs[read->kind][i];
        ok = select_run(scan, read, run, first, &plan, &request, error) &&
             read_plan_add(&plan, run->stack, &request, error);
        first += run->count;
    }
    ok = ok && read_plan_run(&plan, &scan->sources->shelf, pool, error);
    if (ok && read->kind == FRAMES_VIEWS && scan->values != VALUES_LINE_INTEGRALS)
        ok = check_signals(scan, &request, error);
    read_plan_release(&plan);
    return ok;
}
