#include "input/near_edge.h"

#include <math.h>
#include <stdlib.h>

#include "base/pixels.h"
#include "input/rows.h"

enum { SAMPLED_VIEWS = 24, SAMPLED_ROWS = 5, BORDER_COLUMNS = 4 };

/* The line runs from the far edge to the near one. The far border stands for air. The near one must attenuate more: by
 * a twentieth of the sample's peak, and by six deviations of the noise, which is 0.886 of the mean step between
 * columns. */
static bool line_crosses(const float *line, int columns) {
    const int border = min_int(BORDER_COLUMNS, columns);
    double air = 0, near = 0, peak = line[0], noise = 0;
    for (int i = 0; i < border; i++) {
        air += (double)line[i] / border;
        near += (double)line[columns - 1 - i] / border;
    }
    for (int i = 1; i < columns; i++) {
        peak = fmax(peak, line[i]);
        noise += 0.886 * fabsf(line[i] - line[i - 1]) / (columns - 1);
    }
    return near - air > fmax((peak - air) / 20, 6 * noise * sqrt(2.0 / border));
}

/* Against the first series of flats. It is not finite where the pixel is bad or opaque. */
static float attenuation(const Input *input, const RowBlock *block, int view, int row, int column) {
    const Scan *scan = input->scan;
    const int64_t frame = (int64_t)block->count * scan->columns, at = (int64_t)row * scan->columns + column;
    const float value = pixel_value(block->views, scan->frames[FRAMES_VIEWS].type, view * frame + at);
    if (scan->values != VALUES_COUNTS) return scan->values == VALUES_LINE_INTEGRALS ? value : -logf(value);
    const float dark = block->references[at], beam = block->references[frame + at] - dark;
    return beam > input->references.least_beam ? -logf((value - dark) / beam) : NAN;
}

/* Pixels that cannot be used are left out. */
static bool block_crosses(const Input *input, const RowBlock *block, bool left_edge, float *line) {
    const int first = input->selection.first_column, columns = input->selection.width * input->selection.binning;
    for (int view = 0; view < input->selection.views; view++)
        for (int row = 0; row < block->count; row++) {
            int count = 0;
            for (int i = 0; i < columns; i++) {
                const float value = attenuation(input, block, view, row, first + (left_edge ? columns - 1 - i : i));
                if (isfinite(value)) line[count++] = value;
            }
            if (count > 0 && line_crosses(line, count)) return true;
        }
    return false;
}

bool sample_crosses_edge(const Input *input, bool left_edge, bool *crosses, Error *error) {
    int frames[SAMPLED_VIEWS];
    Input few = *input;
    few.selection.views = min_int(SAMPLED_VIEWS, input->selection.views);
    few.selection.frames = frames;
    for (int i = 0; i < few.selection.views; i++)
        frames[i] = input->selection.frames[i * input->selection.views / few.selection.views];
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
