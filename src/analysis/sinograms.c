#include "analysis/sinograms.h"

#include <string.h>

#include "base/pages.h"
#include "operators/normalise.h"

/* The rows are not neighbours, so each is corrected as a detector of its own. */
void correct_sampled_line(const Input *input, const RowBlock *block, int row, int view, Span columns, float *line) {
    const int pitch = input->scan->columns;
    Planes raw = {.base = block->views,
                  .plane_stride = pitch,
                  .line_stride = (int64_t)block->count * pitch,
                  .capacity = block->count},
           references = raw;
    references.base = block->references;
    NormaliseJob job = normalise_job(input, (Extent){0}, raw, references, (Planes){.base = line, .capacity = 1});
    job.first_column = columns.first;
    job.detector_rows = (Span){row, row + 1};
    for (int column = 0; column < span_length(columns); column++) normalise_at(&job, row, view, column);
}

typedef struct {
    const Sinograms *sinograms;
    const RowBlock *block;
} Correcting;

static bool correct_view(void *context, int view, int thread, Error *error) {
    (void)thread, (void)error;
    const Correcting *correcting = context;
    const Sinograms *sinograms = correcting->sinograms;
    for (int row = 0; row < sinograms->row_count; row++)
        correct_sampled_line(sinograms->input, correcting->block, row, sinograms->places[view], sinograms->columns,
                             sinograms_line(sinograms, row, view));
    return true;
}

void sinograms_crop(Sinograms *sinograms, Span columns) {
    const int before = span_length(sinograms->columns), after = span_length(columns);
    const float *from = sinograms->values + columns.first - sinograms->columns.first;
    for (int64_t line = 0; after < before && line < (int64_t)sinograms->row_count * sinograms->views; line++)
        memmove(sinograms->values + line * after, from + line * before, (size_t)after * sizeof *from);
    sinograms->columns = columns;
}

bool sinograms_allocate(const Input *input, int rows, int views, Span columns, Sinograms *sinograms, Error *error) {
    *sinograms = (Sinograms){.input = input,
                             .row_count = rows,
                             .columns = columns,
                             .bytes = (int64_t)rows * views * input->scan->columns * 4};
    sinograms->rows = heap_allocate(&sinograms->heap, rows, sizeof(int), error);
    sinograms->places = heap_allocate(&sinograms->heap, views, sizeof(int), error);
    sinograms->angles = heap_allocate(&sinograms->heap, views, sizeof(double), error);
    sinograms->shifts = heap_allocate(&sinograms->heap, views, sizeof(double), error);
    sinograms->values = pages_allocate(sinograms->bytes, error);
    return sinograms->rows && sinograms->places && sinograms->angles && sinograms->shifts && sinograms->values;
}

bool sinograms_create(const Input *input, const RowBlock *block, const bool *odd, Span columns, Sinograms *sinograms,
                      Error *error) {
    const Selection *selection = &input->selection;
    if (!sinograms_allocate(input, block->count, selection->views, columns, sinograms, error)) return false;
    for (int view = 0; view < selection->views; view++) {
        if (odd[view]) continue;
        sinograms->angles[sinograms->views] = selection->angles[view];
        sinograms->shifts[sinograms->views] = selection->shifts[view];
        sinograms->places[sinograms->views++] = view;
    }
    memcpy(sinograms->rows, block->rows, (size_t)block->count * sizeof(int));
    return pool_run(input->pool, sinograms->views, correct_view, &(Correcting){sinograms, block}, error);
}

void sinograms_release(Sinograms *sinograms) {
    pages_release(sinograms->values, sinograms->bytes);
    heap_free(&sinograms->heap);
    *sinograms = (Sinograms){0};
}
