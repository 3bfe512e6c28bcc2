#include "pipeline/loader.h"

#include "base/clock.h"

/* Stops short of a group of rows that does not fit whole, which would then be decoded twice. */
static bool refill_band(Loader *loader, int first, Error *error) {
    const Plan *plan = loader->stream->plan;
    const int group = plan->scan->frames[FRAMES_VIEWS].rows_decoded_together;
    RowBlock *band = &loader->band;
    int row = first, whole = 0;
    for (band->count = 0; row < plan->scan->rows; row++) {
        if (row % group == 0) whole = band->count;
        if (!loader->needed[row]) continue;
        if (band->count == band->capacity) break;
        band->rows[band->count++] = row;
    }
    if (row < plan->scan->rows && whole > 0) band->count = whole;
    return row_block_read(band, plan, loader->pool, error);
}

/* Fills the block with the first of `rows`, and as many more as it can. */
static bool fill_block(Loader *loader, RowBlock *block, Span rows, Error *error) {
    const Plan *plan = loader->stream->plan;
    const RowBlock *source = loader->cache ? loader->cache : loader->band.capacity ? &loader->band : NULL;
    if (source == &loader->band && row_block_find(source, rows.first) < 0 && !refill_band(loader, rows.first, error))
        return false;
    for (block->count = 0; block->count < min_int(block->capacity, span_length(rows)); block->count++) {
        const int row = rows.first + block->count;
        if (source && row_block_find(source, row) < 0) break;
        block->rows[block->count] = row;
    }
    return source ? row_block_copy(block, source, plan, loader->pool, error)
                  : row_block_read(block, plan, loader->pool, error);
}

static bool deliver_rows(Loader *loader, Span rows, Error *error) {
    Front *front = &loader->stream->front;
    while (rows.first < rows.end) {
        Delivery delivery;
        if (!queue_pop(front->spent, &delivery, error) ||
            !front->device->backend->wait(front->device, delivery.fence, error))
            return false;
        const double started = clock_seconds();
        if (!fill_block(loader, delivery.block, rows, error)) return false;
        timings_add(loader->timings, STAGE_READ, clock_seconds() - started);
        rows.first += delivery.block->count;
        if (!queue_push(front->filled, &delivery, error)) return false;
    }
    return true;
}

bool loader_run(Loader *loader, Error *error) {
    const Stream *stream = loader->stream;
    for (int i = 0; i < COUNT_OF(loader->blocks); i++)
        if (!queue_push(stream->front.spent, &(Delivery){&loader->blocks[i], FENCE_BLOCK + i}, error)) return false;
    for (int delivered = 0;;) {
        const Step step = schedule_next(loader->schedule, loader->worker, stream->slab);
        if (!queue_push(loader->steps, &step, error)) return false;
        if (span_length(step.slices) == 0) return true;
        if (step.slices.first == step.volume.first) delivered = 0;
        for (Span run = {0, step.slices.first}; run.end < step.slices.end;) {
            run = consecutive_slices(stream->plan, run.end, step.slices.end);
            const Span rows = chain_raw_rows(&stream->front.chain, stream->plan, run);
            if (!deliver_rows(loader, (Span){max_int(rows.first, delivered), rows.end}, error)) return false;
            delivered = rows.end;
        }
    }
}
