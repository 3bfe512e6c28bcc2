#include "analysis/thumbnails.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/geometry/pictures.h"

enum { SINOGRAM_SIDE = 384 };

static bool make_thumbnail(Thumbnail *thumbnail, int width, int height, Heap *heap, Error *error) {
    *thumbnail = (Thumbnail){width, height, heap_allocate(heap, (int64_t)width * height, sizeof(float), error)};
    return thumbnail->values != NULL;
}

typedef struct {
    const Input *input;
    const RowBlock *sample;
    const Thumbnail *picture;
} Drawing;

static bool draw_view(void *context, int y, int thread, Error *error) {
    (void)thread, (void)error;
    const Drawing *drawing = context;
    const Thumbnail *picture = drawing->picture;
    const Span columns = selection_columns(&drawing->input->selection);
    const int view = sample_position(y, picture->height, drawing->input->selection.views);
    for (int x = 0; x < picture->width; x++) {
        const int column = columns.first + sample_position(x, picture->width, span_length(columns));
        correct_sampled_line(drawing->input, drawing->sample, drawing->sample->count / 2, view,
                             (Span){column, column + 1}, &picture->values[y * picture->width + x]);
    }
    return true;
}

bool draw_sinogram(const Input *input, const RowBlock *sample, ScanSummary *summary, Heap *heap, Error *error) {
    const int width = min_int(span_length(selection_columns(&input->selection)), SINOGRAM_SIDE),
              height = min_int(input->selection.views, SINOGRAM_SIDE);
    summary->sinogram_row = sample->rows[sample->count / 2];
    return make_thumbnail(&summary->sinogram, width, height, heap, error) &&
           pool_run(input->pool, height, draw_view, &(Drawing){input, sample, &summary->sinogram}, error);
}

bool draw_opposites(const Input *input, const Opposites *opposites, Axis axis, ScanSummary *summary, Heap *heap,
                    Error *error) {
    const double twice = 2 * opposites_x(opposites, axis.center);
    const Reflection mirror = reflection_about(opposites, twice / 2, axis.tilt);
    const int last = opposites->width - 1;
    if (opposites->count == 0 || !(twice > 1 && twice < 2 * last - 1)) return true;
    const int first = max_int((int)ceil(twice - last), 0), width = min_int((int)twice, last) - first + 1;
    for (int side = 0; side < 2; side++) {
        Thumbnail *picture = &summary->opposite[side];
        if (!make_thumbnail(picture, width, opposites->height, heap, error)) return false;
        for (int y = 0; y < picture->height; y++)
            for (int x = 0; x < width; x++) {
                /* Where a tilt takes the mirror image off the detector, the view itself stands in. */
                const float own = opposites->pictures[0][0][y * opposites->width + first + x],
                            other = picture_reflected(opposites, opposites->pictures[0][1], &mirror, first + x, y);
                picture->values[y * width + x] = picture_line_integral(input, side && !isnan(other) ? other : own);
            }
    }
    return true;
}
