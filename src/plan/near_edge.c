#include "plan/near_edge.h"

#include <stdlib.h>

#include "input/rows.h"
#include "operators/normalise.h"

enum { SAMPLED_VIEWS = 24, SAMPLED_ROWS = 5, BORDER_COLUMNS = 4 };

/* The far border stands for air. The near one must attenuate more: by a twentieth of the sample's peak, and by six
 * deviations of the noise, which is 0.886 of the mean step between columns. */
static bool line_crosses(const float *line, int columns, bool left_edge) {
    const int border = min_int(BORDER_COLUMNS, columns);
    double left = 0, right = 0, peak = line[0], noise = 0;
    for (int i = 0; i < border; i++) {
        left += (double)line[i] / border;
        right += (double)line[columns - 1 - i] / border;
    }
    for (int i = 1; i < columns; i++) {
        peak = fmax(peak, line[i]);
        noise += 0.886 * fabsf(line[i] - line[i - 1]) / (columns - 1);
    }
    const double near = left_edge ? left : right, air = left_edge ? right : left;
    return near - air > fmax((peak - air) / 20, 6 * noise * sqrt(2.0 / border));
}

/* The rows are not neighbours, so each is corrected as a detector of its own. */
static bool block_crosses(const Input *input, const RowBlock *block, bool left_edge, float *line) {
    const int pitch = input->scan->columns, columns = input->selection.width * input->selection.binning;
    Planes raw = {.base = block->views,
                  .plane_stride = pitch,
                  .line_stride = (int64_t)block->count * pitch,
                  .capacity = block->count},
           references = raw;
    references.base = block->references;
    NormaliseJob job = normalise_job(input, (Extent){0}, raw, references, (Planes){.base = line, .capacity = 1});
    for (int row = 0; row < block->count; row++)
        for (int view = 0; view < input->selection.views; view++) {
            job.detector_rows = (Span){row, row + 1};
            for (int column = 0; column < columns; column++) normalise_at(&job, row, view, column);
            if (line_crosses(line, columns, left_edge)) return true;
        }
    return false;
}

bool sample_crosses_edge(const Input *input, bool left_edge, bool *crosses, Error *error) {
    int frames[SAMPLED_VIEWS];
    FlatMix mix[SAMPLED_VIEWS] = {0};
    Input few = *input;
    few.selection.views = min_int(SAMPLED_VIEWS, input->selection.views);
    few.selection.frames = frames;
    few.references.mix = mix;
    for (int i = 0; i < few.selection.views; i++) {
        const int view = i * input->selection.views / few.selection.views;
        frames[i] = input->selection.frames[view];
        if (input->references.mix) mix[i] = input->references.mix[view];
    }
    const int rows = min_int(SAMPLED_ROWS, input->scan->rows);
    void *memory = allocate(row_block_bytes(&few, rows), 1, error);
    float *line = allocate(input->scan->columns, sizeof *line, error);
    bool ok = memory && line;
    if (ok) {
        RowBlock block = row_block_in(memory, &few, rows);
        for (; block.count < rows; block.count++)
            block.rows[block.count] = (2 * block.count + 1) * input->scan->rows / (2 * rows);
        ok = row_block_read(&block, &few, error);
        *crosses = ok && block_crosses(&few, &block, left_edge, line);
    }
    free(memory);
    free(line);
    return ok;
}
