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
    (void)thread;
    const Drawing *drawing = context;
    const Thumbnail *picture = drawing->picture;
    const Span columns = selection_columns(&drawing->input->selection);
    const int view = sample_position(y, picture->height, drawing->input->selection.views);
    float *line = allocate(span_length(columns), sizeof *line, error);
    if (!line) return false;
    correct_sampled_line(drawing->input, drawing->sample, drawing->sample->count / 2, view, columns, line);
    for (int x = 0; x < picture->width; x++)
        picture->values[y * picture->width + x] = line[sample_position(x, picture->width, span_length(columns))];
    free(line);
    return true;
}

bool draw_sinogram(const Input *input, const RowBlock *sample, ScanSummary *summary, Heap *heap, Error *error) {
    const int width = min_int(span_length(selection_columns(&input->selection)), SINOGRAM_SIDE),
              height = min_int(input->selection.views, SINOGRAM_SIDE);
    summary->sinogram_row = sample->rows[sample->count / 2];
    return make_thumbnail(&summary->sinogram, width, height, heap, error) &&
           pool_run_batched(input->pool, height, draw_view, &(Drawing){input, sample, &summary->sinogram}, error);
}

typedef struct {
    const Input *input;
    const Opposites *opposites;
    Reflection mirror;
    int first; /* the pictures' bin at which the overlap starts */
    const Thumbnail *sides;
} Overlay;

/* Where a tilt takes the mirror image off the detector, the view itself stands in. */
static bool draw_overlaid_line(void *context, int y, int thread, Error *error) {
    (void)thread, (void)error;
    const Overlay *overlay = context;
    const Opposites *shape = overlay->opposites;
    const int width = overlay->sides[0].width;
    for (int x = 0; x < width; x++) {
        const float own = shape->pictures[0][0][y * shape->width + overlay->first + x],
                    other = picture_reflected(shape, shape->pictures[0][1], &overlay->mirror, overlay->first + x, y);
        overlay->sides[0].values[y * width + x] = picture_line_integral(overlay->input, own);
        overlay->sides[1].values[y * width + x] = picture_line_integral(overlay->input, isnan(other) ? own : other);
    }
    return true;
}

bool draw_opposites(const Input *input, const Opposites *opposites, Axis axis, ScanSummary *summary, Heap *heap,
                    Error *error) {
    const double twice = 2 * opposites_x(opposites, axis.center);
    const Reflection mirror = reflection_about(opposites, twice / 2, axis.tilt);
    const int last = opposites->width - 1;
    if (opposites->count == 0 || !(twice > 1 && twice < 2 * last - 1)) return true;
    const int first = max_int((int)ceil(twice - last), 0), width = min_int((int)twice, last) - first + 1;
    Overlay overlay = {
        .input = input, .opposites = opposites, .mirror = mirror, .first = first, .sides = summary->opposite};
    return make_thumbnail(&summary->opposite[0], width, opposites->height, heap, error) &&
           make_thumbnail(&summary->opposite[1], width, opposites->height, heap, error) &&
           pool_run_batched(input->pool, opposites->height, draw_overlaid_line, &overlay, error);
}
