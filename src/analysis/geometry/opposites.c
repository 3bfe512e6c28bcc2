#include "analysis/geometry/opposites.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/order.h"
#include "base/pages.h"
#include "geometry/angles.h"
#include "scan/read.h"

enum { MOST_SIDE = 256, LEAST_WIDTH = 24, MOST_FRAMES = 3 * MOST_OPPOSITES, REFERENCE_FRAMES = 2 };
static const double SAME_ANGLE = 1e-4, WIDEST_STEP = 4.1 * M_PI / 180;

static double turn_between(double from, double to) {
    return remainder(to - from, 2 * M_PI);
}

/* The view nearest to `target`, of those that do not look the way of view `other`, which may be -1. */
static int nearest_view(const Sinograms *sinograms, double target, int other) {
    const double *angles = sinograms->angles;
    double least = INFINITY;
    int best = -1;
    for (int view = 0; view < sinograms->views; view++) {
        const double distance = fabs(turn_between(target, angles[view]));
        if (distance >= least || (other >= 0 && fabs(turn_between(angles[other], angles[view])) < SAME_ANGLE)) continue;
        least = distance;
        best = view;
    }
    return best;
}

static bool find_opposite(const Sinograms *sinograms, int own, OppositeViews *found) {
    const double *angles = sinograms->angles, target = angles[own] + M_PI;
    const int near = nearest_view(sinograms, target, -1), far = nearest_view(sinograms, target, near);
    if (far < 0) return false;
    const double step = turn_between(angles[near], angles[far]), rest = turn_between(angles[near], target);
    const bool exact = fabs(rest) < SAME_ANGLE;
    const int *places = sinograms->places;
    *found = (OppositeViews){{places[own], places[near], places[exact ? near : far]}, exact ? 0 : (float)(rest / step)};
    return exact || (fabs(step) < WIDEST_STEP && fabs(rest / step) < 2.1);
}

/* A half turn has only its ends. Of more, the first and last views differ most if the sample moved. */
bool opposites_choose(const Sinograms *sinograms, Opposites *opposites, Error *error) {
    const Scan *scan = sinograms->input->scan;
    const int views = sinograms->views, width = span_length(sinograms->columns);
    *opposites = (Opposites){.first_column = sinograms->columns.first,
                             .bin_width = divide_up(width, MOST_SIDE),
                             .bin_height = divide_up(scan->rows, MOST_SIDE)};
    opposites->width = width / opposites->bin_width;
    opposites->height = scan->rows / opposites->bin_height;
    if (width < LEAST_WIDTH || views < 2) return true;
    Direction *order = sort_directions(sinograms->angles, views, 2 * M_PI, error);
    if (!order) return false;
    const double beyond = order[views - 1].angle - order[0].angle - M_PI;
    const int affordable = views / (4 * 3 * scan->frames[FRAMES_VIEWS].frames_decoded_together);
    const int wanted = min_int(beyond > M_PI / 6 ? MOST_OPPOSITES : 1, affordable);
    const int chosen[MOST_OPPOSITES] = {beyond > M_PI / 6 ? 0 : order[0].view, views - 1, views / 4};
    for (int i = 0; i < wanted; i++)
        opposites->count += find_opposite(sinograms, chosen[i], &opposites->chosen[opposites->count]);
    free(order);
    return true;
}

typedef struct {
    const Scan *scan;
    const Opposites *opposites;
    PixelType type;
    const void *pixels;
    float *pictures;
} Binning;

/* The items are the lines of the pictures. */
static bool bin_line(void *context, int item, int thread, Error *error) {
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

/* `read` gives the kind, the frames and all rows. */
static bool read_binned(const Input *input, const Opposites *opposites, ScanRead read, int64_t room, float *pictures,
                        Error *error) {
    const Scan *scan = input->scan;
    const PixelType type = scan->frames[read.kind].type;
    const int64_t frame_bytes = (int64_t)scan->rows * scan->columns * pixel_bytes(type);
    const int count = read.frame_count, batch = (int)max_int64(min_int64(room / frame_bytes, count), 1);
    read.pixels = pages_allocate(batch * frame_bytes, error);
    bool ok = read.pixels != NULL;
    for (int first = 0; ok && first < count; first += batch, read.frames += batch) {
        read.frame_count = min_int(batch, count - first);
        Binning binning = {scan, opposites, type, read.pixels,
                           pictures + (int64_t)first * opposites->width * opposites->height};
        ok = scan_read(scan, &read, input->pool, error) &&
             pool_run(input->pool, read.frame_count * opposites->height, bin_line, &binning, error);
    }
    pages_release(read.pixels, batch * frame_bytes);
    return ok;
}

typedef struct {
    const Input *input;
    Opposites *opposites;
    int frames[MOST_FRAMES], frame_count; /* ascending */
    int counts[FRAME_KINDS];
    float *binned[FRAME_KINDS];
} Frames;

static float mean_reference(const Frames *frames, FrameKind kind, int64_t pixel, float fallback) {
    const int64_t pixels = (int64_t)frames->opposites->width * frames->opposites->height;
    float sum = 0;
    for (int i = 0; i < frames->counts[kind]; i++) sum += frames->binned[kind][i * pixels + pixel];
    return frames->counts[kind] ? sum / (float)frames->counts[kind] : fallback;
}

/* A bin that cannot be used gets the value before it. */
static void correct_line(const Frames *frames, int frame, int y, float *line) {
    const Input *input = frames->input;
    const References *references = &input->references;
    const int width = frames->opposites->width;
    const float *binned = frames->binned[FRAMES_VIEWS] + ((int64_t)frame * frames->opposites->height + y) * width;
    for (int x = 0; x < width; x++) {
        float value = binned[x];
        if (input->scan->values == VALUES_COUNTS) {
            const float dark = references->dark_scale *
                               mean_reference(frames, FRAMES_DARKS, y * width + x, references->dark_level),
                        beam = mean_reference(frames, FRAMES_FLATS, y * width + x, references->open_beam) - dark;
            value = beam > references->least_beam ? (value - dark) / (references->flat_scale * beam) : NAN;
        }
        if (input->scan->values != VALUES_LINE_INTEGRALS && value < INFINITY) value = sqrtf(max_float(value, 0));
        line[x] = fabsf(value) < 1e9F ? value : x ? line[x - 1] : 0;
    }
}

/* The median of three neighbours, which drops zingers and dead pixels. */
static float median_at(const float *line, int width, int x) {
    const float *around = line + clamp_int(x, 1, width - 2);
    return max_float(min_float(around[-1], around[1]), min_float(max_float(around[-1], around[1]), around[0]));
}

static void add_view(const Frames *frames, int view, float weight, float *picture) {
    const Opposites *shape = frames->opposites;
    const Selection *selection = &frames->input->selection;
    const int frame = count_below(frames->frames, frames->frame_count, selection->frames[view]);
    const double shift = selection->shifts[view] / shape->bin_width;
    const int whole = (int)floor(shift);
    const float part = (float)(shift - whole);
    for (int y = 0; y < shape->height; y++) {
        float line[MOST_SIDE] = {0};
        correct_line(frames, frame, y, line);
        for (int x = 0; x < shape->width; x++)
            picture[y * shape->width + x] += weight * ((1 - part) * median_at(line, shape->width, x + whole) +
                                                       part * median_at(line, shape->width, x + whole + 1));
    }
}

static bool make_picture(void *context, int item, int thread, Error *error) {
    (void)thread, (void)error;
    const Frames *frames = context;
    const OppositeViews *chosen = &frames->opposites->chosen[item / 2];
    const int side = item % 2;
    float *picture = frames->opposites->pictures[item / 2][side];
    add_view(frames, chosen->views[side], side ? 1 - chosen->weight : 1, picture);
    if (side && chosen->weight != 0) add_view(frames, chosen->views[2], chosen->weight, picture);
    return true;
}

static void list_frames(Frames *frames) {
    for (int i = 0; i < 3 * frames->opposites->count; i++) {
        const int frame = frames->input->selection.frames[frames->opposites->chosen[i / 3].views[i % 3]];
        const int place = count_below(frames->frames, frames->frame_count, frame);
        if (place < frames->frame_count && frames->frames[place] == frame) continue;
        memmove(frames->frames + place + 1, frames->frames + place,
                (size_t)(frames->frame_count++ - place) * sizeof frame);
        frames->frames[place] = frame;
    }
}

static bool read_frames(Frames *frames, int64_t room, Heap *heap, Error *error) {
    const Input *input = frames->input;
    const References *references = &input->references;
    const int *lists[FRAME_KINDS] = {frames->frames, references->flats, references->darks};
    frames->counts[FRAMES_VIEWS] = frames->frame_count;
    frames->counts[FRAMES_FLATS] = min_int(references->flat_count, REFERENCE_FRAMES);
    frames->counts[FRAMES_DARKS] = min_int(references->dark_count, 1);
    int *rows = heap_allocate(heap, input->scan->rows, sizeof *rows, error);
    if (!rows) return false;
    for (int row = 0; row < input->scan->rows; row++) rows[row] = row;
    for (FrameKind kind = 0; kind < FRAME_KINDS; kind++) {
        const ScanRead read = {kind, lists[kind], frames->counts[kind], rows, input->scan->rows, NULL};
        const int64_t pixels = (int64_t)read.frame_count * frames->opposites->width * frames->opposites->height;
        frames->binned[kind] = heap_allocate(heap, pixels, sizeof(float), error);
        if (!frames->binned[kind] || !read_binned(input, frames->opposites, read, room, frames->binned[kind], error))
            return false;
    }
    return true;
}

bool opposites_read(const Input *input, int64_t room, Opposites *opposites, Heap *heap, Error *error) {
    if (opposites->count == 0) return true;
    for (int i = 0; i < 2 * opposites->count; i++) {
        float **picture = &opposites->pictures[i / 2][i % 2];
        *picture = heap_allocate(heap, (int64_t)opposites->width * opposites->height, sizeof(float), error);
        if (!*picture) return false;
    }
    Frames frames = {.input = input, .opposites = opposites};
    list_frames(&frames);
    if (read_frames(&frames, room, heap, error))
        return pool_run(input->pool, 2 * opposites->count, make_picture, &frames, error);
    if (error->status != STATUS_INPUT) return false;
    log_info("the examination passes over what it cannot read: %s", error->message);
    opposites->count = 0;
    return true;
}
