#include "run/axis.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/pages.h"
#include "center/center.h"

enum { MOST_ROWS = 10, VIEWS_PER_ITEM = 32 };

/* Fewer for huge sinograms. The memory caps play no part, so that every shard looks at the same rows. */
static int choose_rows(const Plan *plan, int rows[MOST_ROWS]) {
    const int64_t sinogram_bytes = (int64_t)plan->selection.views * plan->scan->columns * (int64_t)sizeof(float);
    const int count = min_int(clamp_int((int)(1024 * MEBIBYTE / sinogram_bytes), 3, MOST_ROWS), plan->scan->rows);
    for (int i = 0; i < count; i++) rows[i] = (2 * i + 1) * plan->scan->rows / (2 * count);
    return count;
}

void axis_mark_rows(const Plan *plan, bool *rows) {
    int chosen[MOST_ROWS];
    for (int i = choose_rows(plan, chosen) - 1; i >= 0; i--) rows[chosen[i]] = true;
}

/* The rows are not neighbours, so each is corrected as a detector of its own. */
static bool correct_views(void *context, int item, int thread, Error *error) {
    (void)thread, (void)error;
    NormaliseJob job = *(const NormaliseJob *)context;
    for (int row = 0; row < job.extent.planes.end; row++) {
        job.detector_rows = (Span){row, row + 1};
        for (int view = item * VIEWS_PER_ITEM; view < min_int((item + 1) * VIEWS_PER_ITEM, job.extent.lines); view++)
            for (int column = 0; column < job.extent.columns; column++) normalise_at(&job, row, view, column);
    }
    return true;
}

static bool search_columns(const Plan *plan, const RowBlock *block, Span span, Pool *pool, double *center,
                           Error *error) {
    const int views = plan->selection.views, pitch = plan->scan->columns, columns = span_length(span),
              count = block->count;
    const int64_t sinogram = (int64_t)views * columns, frame = (int64_t)count * pitch,
                  bytes = count * sinogram * (int64_t)sizeof(float);
    float *sinograms = pages_allocate(bytes, error);
    NormaliseJob job = normalise_job(
        plan, (Extent){{0, count}, views, columns, NULL}, (Planes){block->views, pitch, frame, count, 0},
        (Planes){block->references, pitch, frame, count, 0}, (Planes){sinograms, sinogram, columns, count, 0});
    job.first_column = span.first;
    const CenterSearch search = {.sinograms = sinograms,
                                 .rows = block->rows,
                                 .row_count = count,
                                 .views = views,
                                 .width = columns,
                                 .angles = plan->selection.angles,
                                 .shifts = plan->settings.geometry.shifts[0] ? plan->selection.shifts : NULL};
    const bool ok = sinograms && pool_run(pool, divide_up(views, VIEWS_PER_ITEM), correct_views, &job, error) &&
                    center_find(&search, pool, center, error);
    pages_release(sinograms, bytes);
    if (ok) *center = round(100 * (*center + span.first)) / 100;
    return ok;
}

/* Slits or a mount at the sides can spoil the whole width. input.columns then says which part is good. */
static bool search_block(const Plan *plan, const RowBlock *block, Pool *pool, double *center, Error *error) {
    const Selection *selection = &plan->selection;
    const Span used = {selection->first_column, selection->first_column + selection->width * selection->binning};
    if (search_columns(plan, block, (Span){0, plan->scan->columns}, pool, center, error)) return true;
    Error in_crop; /* its advice would count from the crop */
    return error->status == STATUS_INPUT && span_length(used) + selection->binning <= plan->scan->columns &&
           search_columns(plan, block, used, pool, center, &in_crop);
}

bool axis_find(const Plan *plan, const Resources *resources, double *center, Error *error) {
    const double started = clock_seconds();
    const int64_t bytes = row_block_bytes(plan, min_int(MOST_ROWS, plan->scan->rows));
    void *memory = pages_allocate(bytes, error);
    if (!memory) return false;
    RowBlock block = row_block_in(memory, plan, min_int(MOST_ROWS, plan->scan->rows));
    block.count = choose_rows(plan, block.rows);
    bool cached = true;
    for (int i = 0; i < block.count; i++)
        cached = cached && row_block_find(&resources->cache->block, block.rows[i]) >= 0;
    bool ok = cached ? row_block_copy(&block, &resources->cache->block, plan, resources->pool, error)
                     : row_block_read(&block, plan, resources->pool, error);
    if (ok && !search_block(plan, &block, resources->pool, center, error)) {
        error_prefix(error, "%s", plan->settings.input.path);
        ok = false;
    }
    pages_release(memory, bytes);
    if (ok) log_info("centre found at column %.2f", *center);
    timings_add(resources->timings, STAGE_CENTER, clock_seconds() - started);
    return ok;
}
