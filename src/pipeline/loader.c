#include "pipeline/loader.h"

#include "base/clock.h"

/* Stops short of a group of rows that does not fit whole, which would then be decoded twice. */
static bool refill_band(Loader *loader, int first, Error *error) {
    const Input *input = loader->stream->plan->input;
    const int group = input->scan->frames[FRAMES_VIEWS].rows_decoded_together;
    RowBlock *band = &loader->band;
    int row = first, whole = 0;
    for (band->count = 0; row < input->scan->rows; row++) {
        if (scan_stored_row(input->scan, row) / group != scan_stored_row(input->scan, row - 1) / group)
            whole = band->count;
        if (!loader->needed[row]) continue;
        if (band->count == band->capacity) break;
        band->rows[band->count++] = row;
    }
    if (row < input->scan->rows && whole > 0) band->count = whole;
    return row_block_read(band, input, error);
}

/* Fills the block with the first of `rows`, and as many more as it can. */
static bool fill_block(Loader *loader, RowBlock *block, Span rows, Span views, Error *error) {
    const Input *input = loader->stream->plan->input;
    const RowBlock *source = loader->cache ? loader->cache : loader->band.capacity ? &loader->band : NULL;
    if (source == &loader->band && row_block_find(source, rows.first) < 0 && !refill_band(loader, rows.first, error))
        return false;
    for (block->count = 0; block->count < min_int(block->capacity, span_length(rows)); block->count++) {
        const int row = rows.first + block->count;
        if (source && row_block_find(source, row) < 0) break;
        block->rows[block->count] = row;
    }
    return row_block_fill_views(block, source, input, views, error);
}

static bool deliver_rows(Loader *loader, Span rows, Error *error) {
    Corrector *corrector = &loader->stream->corrector;
    const int views = corrector->plan->input->selection.views;
    for (int view = 0; rows.first < rows.end;) {
        Delivery delivery;
        if (!queue_pop(corrector->spent, &delivery, error) ||
            !corrector->device->backend->wait(corrector->device, delivery.fence, error))
            return false;
        const double started = clock_seconds();
        delivery.views = (Span){view, min_int(view + loader->block_views, views)};
        if (!fill_block(loader, delivery.block, rows, delivery.views, error)) return false;
        timings_add(loader->timings, "read", clock_seconds() - started);
        view = delivery.views.end % views;
        if (view == 0) rows.first += delivery.block->count;
        if (!queue_push(corrector->filled, &delivery, error)) return false;
    }
    return true;
}

/* It delivers what corrector_make() will ask for: each row once within a range, and in order. */
bool loader_run(Loader *loader, Error *error) {
    const Stream *stream = loader->stream;
    for (int i = 0; i < COUNT_OF(loader->blocks); i++)
        if (!queue_push(stream->corrector.spent, &(Delivery){.block = &loader->blocks[i], .fence = FENCE_BLOCK + i},
                        error))
            return false;
    for (int delivered = 0;;) {
        const Step step = schedule_next(loader->schedule, loader->worker, stream->slab);
        if (!queue_push(loader->steps, &step, error)) return false;
        if (span_length(step.slices) == 0) return true;
        if (step.slices.first == step.volume.first) delivered = 0;
        for (Span sinograms = sinograms_needed(stream->plan, step.slices); sinograms.first < sinograms.end;) {
            const Span binned = leading_rows(stream->plan, sinograms);
            const Span raw = corrections_raw_rows(&stream->corrector.corrections, binned);
            if (!deliver_rows(loader, (Span){max_int(raw.first, delivered), raw.end}, error)) return false;
            delivered = max_int(delivered, raw.end);
            sinograms.first += span_length(binned);
        }
    }
}
