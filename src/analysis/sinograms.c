#include "analysis/sinograms.h"

#include <string.h>

#include "analysis/lanes.h"
#include "base/pages.h"
#include "operators/normalise.h"

/* Of a normal, positive number, to float's precision. Unlike logf() it runs in vectors. The value is 2^e m with m from
 * 1 / sqrt(2) to sqrt(2), and ln m = 2 (s + s^3 / 3 + s^5 / 5 + ...) for s = (m - 1) / (m + 1). */
static float logarithm(float value) {
    enum { MANTISSA_BITS = 23, ROOT_OF_HALF = 0x3F3504F3 };
    union {
        float value;
        int32_t bits;
    } m = {.value = value};
    const int32_t e = (m.bits - ROOT_OF_HALF) >> MANTISSA_BITS;
    m.bits -= e * (1 << MANTISSA_BITS);
    const float s = (m.value - 1) / (m.value + 1), q = s * s;
    return (float)e * (float)M_LN2 + s * (2 + q * (2.F / 3 + q * (2.F / 5 + q * (2.F / 7 + q * (2.F / 9)))));
}

/* measured_value() for a whole line. */
static void measure_line(const NormaliseJob *job, int row, int view, int width, float *restrict line) {
    pixels_to_floats(job->raw.base, job->type, line_offset(&job->raw, row, view) + job->first_column, 1, width, line);
    if (job->values == VALUES_COUNTS) {
        const FlatMix mix = job->flat_mix[view];
        const float *darks = line_of(&job->references, row, 0) + job->first_column,
                    *flats = darks + (1 + mix.series) * job->references.line_stride,
                    *next = mix.fraction > 0 ? flats + job->references.line_stride : flats;
        for (int u = 0; u < width; u++)
            line[u] = flat_corrected(job, line[u], darks[u], flats[u] + mix.fraction * (next[u] - flats[u]));
    }
    for (int u = 0; u < width; u++) line[u] = unless_marker(line[u]);
}

/* normalise_at() in stages, of which only the rare filling of bad pixels goes one by one. */
ALSO_FOR_AVX2 static void normalise_line(NormaliseJob job, int row, int view, int width, float *line) {
    const bool is_integral = job.values == VALUES_LINE_INTEGRALS;
    const float least = is_integral ? -INFINITY : 0;
    measure_line(&job, row, view, width, line);
    int good = 0;
    for (int u = 0; u < width; u++) good += line[u] > least;
    for (int u = 0; good < width && u < width; u++)
        if (!(line[u] > least)) fill_pixel(&job, row, view, job.first_column + u, &line[u]);
    for (int u = 0; !is_integral && u < width; u++) line[u] = -logarithm(max_float(line[u], job.min_transmission));
}

/* The rows are not neighbours, so each is corrected as a detector of its own. */
void correct_sampled_line(const Input *input, const RowBlock *block, int row, int view, Span columns, float *line) {
    const int pitch = input->scan->columns;
    Planes raw = {.base = block->views,
                  .plane_stride = pitch,
                  .line_stride = (int64_t)block->count * pitch,
                  .capacity = block->count},
           references = raw;
    references.base = block->references;
    NormaliseJob job = normalise_job(input, (Extent){0}, raw, references, (Planes){0});
    job.first_column = columns.first;
    job.detector_rows = (Span){row, row + 1};
    normalise_line(job, row, view, span_length(columns), line);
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
    sinograms->values = pages_allocate_touched(sinograms->bytes, input->pool, error);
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
    return pool_run_batched(input->pool, sinograms->views, correct_view, &(Correcting){sinograms, block}, error);
}

void sinograms_release(Sinograms *sinograms) {
    pages_release(sinograms->values, sinograms->bytes);
    heap_free(&sinograms->heap);
    *sinograms = (Sinograms){0};
}
