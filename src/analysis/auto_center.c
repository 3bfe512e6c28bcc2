#include "analysis/auto_center.h"

#include <stdlib.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/pages.h"
#include "operators/normalise.h"

enum { VIEWS_PER_ITEM = 32 };

/* Fewer for huge sinograms. The memory caps play no part, so that every shard looks at the same rows. */
int auto_center_rows(const Input *input, int rows[MOST_CENTER_ROWS]) {
    const int64_t sinogram_bytes = (int64_t)input->selection.views * input->scan->columns * (int64_t)sizeof(float);
    const int count =
        min_int(clamp_int((int)(1024 * MEBIBYTE / sinogram_bytes), 3, MOST_CENTER_ROWS), input->scan->rows);
    for (int i = 0; i < count; i++) rows[i] = (2 * i + 1) * input->scan->rows / (2 * count);
    return count;
}

uint64_t auto_center_digest(const Input *input) {
    const Selection *selection = &input->selection;
    const double numbers[] = {input->scan->values, input->settings->correction.min_transmission,
                              selection->first_column, selection->width, selection->binning};
    const size_t view_bytes = (size_t)selection->views * sizeof(double);
    uint64_t digest = XXH3_64bits_withSeed(numbers, sizeof numbers, input->rows_digest);
    digest = XXH3_64bits_withSeed(selection->angles, view_bytes, digest);
    return XXH3_64bits_withSeed(selection->shifts, view_bytes, digest);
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

static bool search_columns(const Input *input, const RowBlock *block, Span span, Pool *pool, CenterFit *fit,
                           Error *error) {
    const int views = input->selection.views, pitch = input->scan->columns, columns = span_length(span),
              count = block->count;
    const int64_t sinogram = (int64_t)views * columns, frame = (int64_t)count * pitch,
                  bytes = count * sinogram * (int64_t)sizeof(float);
    float *sinograms = pages_allocate(bytes, error);
    Planes raw = {.base = block->views, .plane_stride = pitch, .line_stride = frame, .capacity = count},
           references = raw;
    references.base = block->references;
    const Planes out = {.base = sinograms, .plane_stride = sinogram, .line_stride = columns, .capacity = count};
    NormaliseJob job =
        normalise_job(input, (Extent){.planes = {0, count}, .lines = views, .columns = columns}, raw, references, out);
    job.first_column = span.first;
    const CenterSearch search = {.sinograms = sinograms,
                                 .rows = block->rows,
                                 .row_count = count,
                                 .views = views,
                                 .width = columns,
                                 .angles = input->selection.angles,
                                 .shifts = input->settings->geometry.shifts[0] ? input->selection.shifts : NULL};
    const bool ok = sinograms && pool_run(pool, divide_up(views, VIEWS_PER_ITEM), correct_views, &job, error) &&
                    center_find(&search, pool, fit, error);
    pages_release(sinograms, bytes);
    if (ok) fit->center = round(100 * (fit->center + span.first)) / 100;
    return ok;
}

/* Slits or a mount at the sides can spoil the whole width. input.columns then says which part is good. */
static bool search_block(const Input *input, const RowBlock *block, Pool *pool, CenterFit *fit, Error *error) {
    const Selection *selection = &input->selection;
    const Span used = {selection->first_column, selection->first_column + selection->width * selection->binning};
    if (search_columns(input, block, (Span){0, input->scan->columns}, pool, fit, error)) return true;
    Error in_crop; /* its advice would count from the crop */
    return error->status == STATUS_INPUT && span_length(used) + selection->binning <= input->scan->columns &&
           search_columns(input, block, used, pool, fit, &in_crop);
}

static void announce(const CenterFit *fit, int first, int last) {
    const double drift = fit->slope * (last - first);
    if (fabs(drift) >= 1)
        log_warning("the rotation axis is tilted by %.3f degrees: the centre drifts from %.2f at row %d to %.2f at row "
                    "%d. Using %.2f; for sharp slices far from the middle, run ranges of input.rows with their own "
                    "geometry.center",
                    atan(fit->slope) * 180 / M_PI, fit->center - drift / 2, first, fit->center + drift / 2, last,
                    fit->center);
    if (fit->doubt)
        log_warning("the centre found, %.2f +- %.2f, is in doubt: %s; check it with --sweep", fit->center,
                    fit->deviation, fit->doubt);
    log_info("centre found at column %.2f", fit->center);
}

bool auto_center_find(const Input *input, const Resources *resources, CenterFit *fit, Error *error) {
    const double started = clock_seconds();
    const int64_t bytes = row_block_bytes(input, min_int(MOST_CENTER_ROWS, input->scan->rows));
    void *memory = pages_allocate(bytes, error);
    if (!memory) return false;
    RowBlock block = row_block_in(memory, input, min_int(MOST_CENTER_ROWS, input->scan->rows));
    block.count = auto_center_rows(input, block.rows);
    bool cached = true;
    for (int i = 0; i < block.count; i++)
        cached = cached && row_block_find(&resources->cache.block, block.rows[i]) >= 0;
    bool ok =
        cached ? row_block_copy(&block, &resources->cache.block, input, error) : row_block_read(&block, input, error);
    if (ok && !search_block(input, &block, resources->pool, fit, error)) {
        error_prefix(error, "%s", input->settings->input.path);
        ok = false;
    }
    if (ok) announce(fit, block.rows[0], block.rows[block.count - 1]);
    pages_release(memory, bytes);
    timings_add(resources->timings, "center", clock_seconds() - started);
    return ok;
}
