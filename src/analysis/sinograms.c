#include "analysis/sinograms.h"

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

static bool correct_view(void *context, int view, int thread, Error *error) {
    (void)thread, (void)error;
    const Sinograms *sinograms = context;
    for (int row = 0; row < sinograms->block->count; row++)
        correct_sampled_line(sinograms->input, sinograms->block, row, sinograms->places[view], sinograms->columns,
                             sinograms_line(sinograms, row, view));
    return true;
}

bool sinograms_crop(Sinograms *sinograms, Span columns, Error *error) {
    if (columns.first == sinograms->columns.first && columns.end == sinograms->columns.end) return true;
    sinograms->columns = columns;
    return pool_run(sinograms->input->pool, sinograms->views, correct_view, sinograms, error);
}

bool sinograms_create(const Input *input, const RowBlock *block, const bool *odd, Span columns, Sinograms *sinograms,
                      Error *error) {
    const Selection *selection = &input->selection;
    *sinograms = (Sinograms){
        .input = input, .block = block, .bytes = (int64_t)block->count * selection->views * input->scan->columns * 4};
    sinograms->places = heap_allocate(&sinograms->heap, selection->views, sizeof(int), error);
    sinograms->angles = heap_allocate(&sinograms->heap, selection->views, sizeof(double), error);
    sinograms->shifts = heap_allocate(&sinograms->heap, selection->views, sizeof(double), error);
    sinograms->values = pages_allocate(sinograms->bytes, error);
    if (!sinograms->places || !sinograms->angles || !sinograms->shifts || !sinograms->values) return false;
    for (int view = 0; view < selection->views; view++) {
        if (odd[view]) continue;
        sinograms->angles[sinograms->views] = selection->angles[view];
        sinograms->shifts[sinograms->views] = selection->shifts[view];
        sinograms->places[sinograms->views++] = view;
    }
    return sinograms_crop(sinograms, columns, error);
}

void sinograms_release(Sinograms *sinograms) {
    pages_release(sinograms->values, sinograms->bytes);
    heap_free(&sinograms->heap);
}
