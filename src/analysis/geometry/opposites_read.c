#include "analysis/geometry/opposites_read.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/lanes.h"
#include "base/order.h"
#include "base/pages.h"
#include "scan/read.h"

enum { VIEWS_OF_A_PAIR = 4 };

typedef struct {
    const Scan *scan;
    const Opposites *opposites;
    PixelType type;
    const void *pixels;
    float *pictures;
} Binning;

/* The items are the lines of the pictures. */
ALSO_FOR_AVX2 static bool bin_line(void *context, int item, int thread, Error *error) {
    (void)thread;
    const Binning *binning = context;
    const Opposites *shape = binning->opposites;
    const int columns = shape->width * shape->bin_width;
    const int64_t first_row =
        (int64_t)(item / shape->height) * binning->scan->rows + (int64_t)(item % shape->height) * shape->bin_height;
    float *sums = allocate(columns, sizeof *sums, error), *line = binning->pictures + (int64_t)item * shape->width;
    if (!sums) return false;
    for (int64_t row = first_row; row < first_row + shape->bin_height; row++)
        for (int column = 0; column < columns; column++)
            sums[column] += pixel_value(binning->pixels, binning->type,
                                        row * binning->scan->columns + shape->first_column + column);
    for (int x = 0; x < shape->width; x++) {
        float sum = 0;
        for (int i = 0; i < shape->bin_width; i++) sum += sums[x * shape->bin_width + i];
        line[x] = sum / (float)(shape->bin_width * shape->bin_height);
    }
    free(sums);
    return true;
}

static int64_t frame_bytes(const Scan *scan, FrameKind kind) {
    return (int64_t)scan->rows * scan->columns * pixel_bytes(scan->frames[kind].type);
}

/* As many of the frames as fit in the room, but at least one. */
static int batch_of(const Scan *scan, FrameKind kind, int count, int64_t room) {
    return (int)max_int64(min_int64(room / frame_bytes(scan, kind), count), 1);
}

/* `read` gives the kind, the frames, all rows and the pixels for a batch. */
static bool read_binned(const Input *input, const Opposites *opposites, ScanRead read, int64_t room, float *pictures,
                        Error *error) {
    const Scan *scan = input->scan;
    const PixelType type = scan->frames[read.kind].type;
    const int count = read.frame_count, batch = batch_of(scan, read.kind, count, room);
    bool ok = true;
    for (int first = 0; ok && first < count; first += batch, read.frames += batch) {
        read.frame_count = min_int(batch, count - first);
        Binning binning = {scan, opposites, type, read.pixels,
                           pictures + (int64_t)first * opposites->width * opposites->height};
        ok = scan_read(scan, &read, input->pool, error) &&
             pool_run_batched(input->pool, read.frame_count * opposites->height, bin_line, &binning, error);
    }
    return ok;
}

typedef struct {
    const Input *input;
    Opposites *opposites;
    int frames[VIEWS_OF_A_PAIR * MOST_OPPOSITES]; /* ascending */
    int counts[FRAME_KINDS];
    float *binned[FRAME_KINDS];
    int height;     /* of the binned frames */
    int first_line; /* of those, the first that the pictures hold */
} Frames;

/* Leaves the mean of the flats, or of the darks, in the place of the first. */
static void average_references(const Frames *frames, FrameKind kind, float fallback) {
    const int64_t pixels = (int64_t)frames->opposites->width * frames->height;
    const int count = frames->counts[kind];
    float *mean = frames->binned[kind];
    for (int i = 1; i < count; i++)
        for (int64_t pixel = 0; pixel < pixels; pixel++) mean[pixel] += mean[i * pixels + pixel];
    for (int64_t pixel = 0; pixel < pixels; pixel++) mean[pixel] = count ? mean[pixel] / (float)count : fallback;
}

/* The median of three neighbours, which drops zingers and dead pixels. */
static float median_at(const float *line, int width, int x) {
    const float *around = line + clamp_int(x, 1, width - 2);
    return max_float(min_float(around[-1], around[1]), min_float(max_float(around[-1], around[1]), around[0]));
}

/* The items are the lines of the binned views. A bin that cannot be used gets the value before it. */
static bool correct_line(void *context, int item, int thread, Error *error) {
    (void)thread, (void)error;
    const Frames *frames = context;
    const Input *input = frames->input;
    const References *references = &input->references;
    const int width = frames->opposites->width, y = item % frames->height;
    float *line = frames->binned[FRAMES_VIEWS] + (int64_t)item * width;
    const float *darks = frames->binned[FRAMES_DARKS] + (int64_t)y * width,
                *flats = frames->binned[FRAMES_FLATS] + (int64_t)y * width;
    for (int x = 0; input->scan->values == VALUES_COUNTS && x < width; x++) {
        const float dark = references->dark_scale * darks[x], beam = flats[x] - dark;
        line[x] = beam > references->least_beam ? (line[x] - dark) / (references->flat_scale * beam) : NAN;
    }
    for (int x = 0; input->scan->values != VALUES_LINE_INTEGRALS && x < width; x++)
        line[x] = line[x] < INFINITY ? sqrtf(max_float(line[x], 0)) : NAN;
    for (int x = 0; x < width; x++)
        if (!(fabsf(line[x]) < 1e9F)) line[x] = x ? line[x - 1] : 0;
    return true;
}

/* Undoes the view's shifts, bilinearly. */
static void add_view(const Frames *frames, int view, float weight, float *picture) {
    const Opposites *shape = frames->opposites;
    const Selection *selection = &frames->input->selection;
    const int frame = count_below(frames->frames, frames->counts[FRAMES_VIEWS], selection->frames[view]);
    const double across = selection->shifts[view] / shape->bin_width,
                 down = frames->first_line + selection->vertical_shifts[view] / shape->bin_height;
    for (int corner = 0; corner < 4; corner++) {
        const int right = (int)floor(across) + corner % 2, below = (int)floor(down) + corner / 2;
        const float share = weight * (float)((1 - fabs(across - right)) * (1 - fabs(down - below)));
        for (int y = 0; share != 0 && y < shape->height; y++) {
            const int64_t line = (int64_t)frame * frames->height + clamp_int(y + below, 0, frames->height - 1);
            for (int x = 0; x < shape->width; x++)
                picture[y * shape->width + x] +=
                    share * median_at(frames->binned[FRAMES_VIEWS] + line * shape->width, shape->width, x + right);
        }
    }
}

static bool make_picture(void *context, int item, int thread, Error *error) {
    (void)thread, (void)error;
    const Frames *frames = context;
    const ViewMix *mix = &frames->opposites->chosen[item / 2][item % 2];
    float *picture = frames->opposites->pictures[item / 2][item % 2];
    touch_sums(picture, (int64_t)frames->opposites->width * frames->opposites->height);
    add_view(frames, mix->views[0], 1 - mix->weight, picture);
    add_view(frames, mix->views[1], mix->weight, picture);
    return true;
}

/* Returns the lines that all of the frames have, once their vertical shifts are undone. */
static Span list_frames(Frames *frames) {
    const Opposites *shape = frames->opposites;
    const Selection *selection = &frames->input->selection;
    int *count = &frames->counts[FRAMES_VIEWS];
    Span shared = {INT_MIN, INT_MAX};
    for (int i = 0; i < VIEWS_OF_A_PAIR * shape->count; i++) {
        const int view = shape->chosen[i / VIEWS_OF_A_PAIR][i / 2 % 2].views[i % 2], frame = selection->frames[view];
        const int lines = (int)lround(selection->vertical_shifts[view] / shape->bin_height);
        shared = (Span){max_int(shared.first, -lines), min_int(shared.end, shape->height - lines)};
        const int place = count_below(frames->frames, *count, frame);
        if (place < *count && frames->frames[place] == frame) continue;
        memmove(frames->frames + place + 1, frames->frames + place, (size_t)((*count)++ - place) * sizeof frame);
        frames->frames[place] = frame;
    }
    return shared;
}

static bool read_frames(Frames *frames, int64_t room, Heap *heap, Error *error) {
    const Input *input = frames->input;
    const int *lists[FRAME_KINDS] = {frames->frames, input->references.flats, input->references.darks};
    int *rows = heap_allocate(heap, input->scan->rows, sizeof *rows, error);
    if (!rows) return false;
    for (int row = 0; row < input->scan->rows; row++) rows[row] = row;
    int64_t bytes = 0;
    for (FrameKind kind = 0; kind < FRAME_KINDS; kind++)
        if (frames->counts[kind] > 0)
            bytes = max_int64(bytes,
                              batch_of(input->scan, kind, frames->counts[kind], room) * frame_bytes(input->scan, kind));
    void *raw = pages_allocate_touched(bytes, input->pool, error);
    bool ok = raw != NULL;
    for (FrameKind kind = 0; ok && kind < FRAME_KINDS; kind++) {
        const ScanRead read = {kind, lists[kind], frames->counts[kind], rows, input->scan->rows, raw};
        const int64_t pixels = (int64_t)max_int(read.frame_count, 1) * frames->opposites->width * frames->height;
        frames->binned[kind] = heap_allocate(heap, pixels, sizeof(float), error);
        ok = frames->binned[kind] && read_binned(input, frames->opposites, read, room, frames->binned[kind], error);
    }
    pages_release(raw, bytes);
    if (!ok) return false;
    average_references(frames, FRAMES_FLATS, input->references.open_beam);
    average_references(frames, FRAMES_DARKS, input->references.dark_level);
    return pool_run_batched(input->pool, frames->counts[FRAMES_VIEWS] * frames->height, correct_line, frames, error);
}

static bool make_pictures(Frames *frames, Span lines, Heap *heap, Error *error) {
    Opposites *opposites = frames->opposites;
    frames->first_line = lines.first;
    opposites->height = max_int(span_length(lines), 0);
    opposites->middle -= lines.first * opposites->bin_height;
    if (opposites->height == 0) opposites->count = 0;
    for (int i = 0; i < 2 * opposites->count; i++) {
        float **picture = &opposites->pictures[i / 2][i % 2];
        *picture = heap_allocate(heap, (int64_t)opposites->width * opposites->height, sizeof(float), error);
        if (!*picture) return false;
    }
    return pool_run(frames->input->pool, 2 * opposites->count, make_picture, frames, error);
}

bool opposites_read(const Input *input, int flats, int64_t room, Opposites *opposites, Heap *heap, Error *error) {
    if (opposites->count == 0) return true;
    Frames frames = {.input = input,
                     .opposites = opposites,
                     .counts = {[FRAMES_FLATS] = min_int(input->references.flat_count, flats),
                                [FRAMES_DARKS] = min_int(input->references.dark_count, 1)},
                     .height = opposites->height};
    const Span lines = list_frames(&frames);
    Heap binned = {0};
    const bool ok = read_frames(&frames, room, &binned, error) && make_pictures(&frames, lines, heap, error);
    heap_free(&binned);
    return ok;
}
