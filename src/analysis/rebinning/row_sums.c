#include "analysis/rebinning/row_sums.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/geometry/opposites_read.h"
#include "analysis/geometry/pictures.h"
#include "base/log.h"

enum { FLATS = 4, LEAST_STEPS = 12 };
static const double WIDEST_STEP = 16 * M_PI / 180, SIGNIFICANT = 5, LEAST_SHARE_OF_SPEED = 0.2;

bool row_sums_read(const Sinograms *sampled, int64_t room, Opposites *views, Heap *heap, Error *error) {
    if (!opposites_choose(sampled, FOR_ROW_SUMS, views, error) ||
        !opposites_read(sampled->input, FLATS, room, views, heap, error))
        return false;
    for (int i = 0; i < 2 * views->count; i++)
        for (int bin = 0; bin < views->width * views->height; bin++) {
            float *value = &views->pictures[i / 2][i % 2][bin];
            *value = picture_line_integral(sampled->input, *value);
        }
    return true;
}

/* Each picture may be mixed from two frames. */
int64_t row_sums_bytes(const Input *input) {
    const int64_t lines = (int64_t)(3 * 2 * MOST_OPPOSITES + FLATS + 1) * min_int(input->scan->rows, SUMMED_LINES);
    return (lines + input->scan->rows) * input->scan->columns * (int64_t)sizeof(float);
}

/* View `index` of the turn: the first sides of all pairs, and then the second. */
static const float *picture_of(const Opposites *views, int index) {
    return views->pictures[index % views->count][index / views->count];
}

static const ViewMix *mix_of(const Opposites *views, int index) {
    return &views->chosen[index % views->count][index / views->count];
}

static double angle_of(const Input *input, const ViewMix *mix) {
    const double *angles = input->selection.angles, first = angles[mix->views[0]];
    return first + mix->weight * remainder(angles[mix->views[1]] - first, 2 * M_PI);
}

/* Falls to 0 over the outer eighths, so that what leaves the field does so gradually. */
static double taper(int place, int count) {
    const double inside = 8 * (min_int(place, count - 1 - place) + 0.5) / count;
    return inside < 1 ? pow(sin(M_PI / 2 * inside), 2) : 1;
}

bool row_sums_make(const Input *input, const Opposites *views, Span pairs, double tilt, Sinograms *parallel,
                   Error *error) {
    const Span columns = {views->first_column, views->first_column + views->width};
    const int count = span_length(pairs);
    if (!sinograms_allocate(input, 1, 2 * count, columns, parallel, error)) return false;
    parallel->rows[0] = input->scan->rows / 2;
    parallel->views = 2 * count;
    memset(parallel->values, 0, (size_t)parallel->bytes);
    for (int view = 0; view < parallel->views; view++) {
        const int pair = pairs.first + view % count, side = view / count;
        parallel->angles[view] = angle_of(input, &views->chosen[pair][side]);
        parallel->places[view] = views->chosen[pair][side].views[0];
        float *sums = sinograms_line(parallel, 0, view);
        for (int y = 0; y < views->height; y++) {
            const double across = (y * views->bin_height - views->middle) * tan(tilt);
            const float weight = (float)(taper(y, views->height) / views->height);
            for (int x = 0; x < views->width; x++)
                sums[x] += weight * picture_at(views, views->pictures[pair][side],
                                               fmin(fmax(x + across, 0), views->width - 1), y);
        }
    }
    return true;
}

/* Of each line of each view: its sum over the columns, and its moment about the axis. */
typedef struct {
    double sum, moment;
} Line;

/* Less their means over the views, which hold all that stands still on the detector. */
static void weigh_lines(const Opposites *views, double center, Line *lines) {
    const int count = 2 * views->count, height = views->height;
    const double axis = opposites_x(views, center);
    for (int x = 0; x < views->width; x++) {
        const double weight = taper(x, views->width);
        for (int i = 0; i < count * height; i++) {
            const double value = weight * picture_of(views, i / height)[i % height * views->width + x];
            lines[i].sum += value;
            lines[i].moment += value * (x - axis);
        }
    }
    for (int y = 0; y < height; y++) {
        Line mean = {0};
        for (int view = 0; view < count; view++) {
            mean.sum += lines[view * height + y].sum / count;
            mean.moment += lines[view * height + y].moment / count;
        }
        for (int view = 0; view < count; view++) {
            lines[view * height + y].sum -= mean.sum;
            lines[view * height + y].moment -= mean.moment;
        }
    }
}

/* Whatever its depth, a point u columns from the axis climbs by -u sin a rows for each radian of the turn. So a row's
 * sum S and moment M obey dS/dtheta = sin a dM/drow. Returns how fast S changes between two views, over how fast it
 * should: 1, or -1 for the wrong sense, and less for details that move further than their size. `speed` is sin a times
 * the angle between the views, over the rows of a line. Both sides are differenced along the rows once more, which
 * takes out the beam's level. */
static double share_of_speed(const Line *first, const Line *second, int height, double speed) {
    double product = 0, square = 0;
    for (int y = 1; y + 1 < height; y++) {
        const double change = (second[y + 1].sum - first[y + 1].sum - second[y - 1].sum + first[y - 1].sum) / 2;
        double expected = 0;
        for (int i = -1; i <= 1; i++)
            expected += (i ? 1 : -2) * speed * (first[y + i].moment + second[y + i].moment) / 2;
        product += change * expected;
        square += expected * expected;
    }
    return product / square;
}

bool row_sums_turn_backwards(const Input *input, const Opposites *views, double center, bool *backwards, Error *error) {
    *backwards = false;
    const int count = 2 * views->count, height = views->height;
    Line *lines = allocate((int64_t)count * height, sizeof *lines, error);
    if (!lines) return false;
    weigh_lines(views, center, lines);
    double sum = 0, squares = 0;
    int steps = 0;
    for (int view = 1; view < count; view++) {
        const double step =
            remainder(angle_of(input, mix_of(views, view)) - angle_of(input, mix_of(views, view - 1)), 2 * M_PI);
        const Line *second = lines + (int64_t)view * height;
        const double share =
            share_of_speed(second - height, second, height, step * sin(input->beam.lean) / views->bin_height);
        if (fabs(step) > WIDEST_STEP || !isfinite(share)) continue;
        sum += share;
        squares += share * share;
        steps++;
    }
    free(lines);
    if (steps < LEAST_STEPS) return true;
    const double mean = sum / steps, deviation = sqrt(fmax(squares / steps - mean * mean, 0) / (steps - 1));
    log_verbose("details change their rows at %.2f +- %.2f times the speed that the geometry gives", mean, deviation);
    *backwards = -mean > fmax(LEAST_SHARE_OF_SPEED, SIGNIFICANT * deviation);
    return true;
}
