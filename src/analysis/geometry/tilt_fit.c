/* Both sides of a pair are turned into the axis's frame, with s across the axis and z along it, and one is mirrored.
 * With m their mean, errors of dc in the centre, dr in the rise and dt in the tilt make them differ by
 *
 *     -2 dc dm/ds + dr dm/dz + 2 dt (s dm/dz - z dm/ds),
 *
 * which is solved by least squares. They are blurred only after that turn and over the part that both have, so that the
 * blur cannot displace a feature near the detector's edge in one side alone. */
#include "analysis/geometry/tilt_fit.h"

#include <stdlib.h>

#include "analysis/geometry/least_squares.h"
#include "analysis/geometry/pictures.h"

enum { CENTER, RISE, TILT, LEVEL, GAIN, UNKNOWNS };
enum { MEAN, DIFFERENCE, WEIGHT, PLANES };
enum { TILES_ACROSS = 8, TILES_DOWN = 4, TILES = TILES_ACROSS * TILES_DOWN, STEPS = 10, LEAST_REACH = 4 };
static const double MODEL_ERROR_BINS = 0.004; /* what interpolation alone may displace all features by */
static const double LEAST_SIGNAL = 0.3;       /* the share of the slopes that both sides must have in common */

typedef struct {
    LeastSquares tiles[TILES]; /* s and -s share a tile, as they share the flats' errors */
    LeastSquares noise;        /* of the slopes of half the difference, which holds no signal */
    double squares, patch;     /* of the differences; how many of the points make one independent sample */
} Equations;

/* What the equations say about the tilt, with the other unknowns left free. */
typedef struct {
    double change[UNKNOWNS];  /* the solution for this pair alone */
    double follows[UNKNOWNS]; /* how each unknown changes with the tilt */
    double information, noise, model_error;
    double chance; /* the variance that the residuals give to information times the change */
    double tile_information[TILES], tile_pulls[TILES]; /* information times the change that a tile asks for */
} PairStep;

typedef struct {
    const Opposites *shape;
    int passes;
    double tilt;
    const MirrorFit *pairs;
    PairStep steps[MOST_OPPOSITES];
} Fitting;

/* `frame` has the planes' shape, and its middle column is the axis. */
static void turn_sides(const Fitting *fitting, int pair, const Opposites *frame, float *planes[PLANES]) {
    const Opposites *shape = fitting->shape;
    const double center = opposites_x(shape, fitting->pairs[pair].center.value), rise = fitting->pairs[pair].rise.value;
    const double sine = sin(fitting->tilt), cosine = cos(fitting->tilt),
                 climb = sine * shape->bin_width / shape->bin_height;
    for (int y = 0; y < frame->height; y++) {
        double columns[2], rows[2];
        for (int side = 0; side < 2; side++) {
            const double z = y * shape->bin_height - shape->middle + (side ? rise : -rise) / 2;
            columns[side] = center + z * sine / shape->bin_width;
            rows[side] = (shape->middle + z * cosine) / shape->bin_height;
        }
        for (int x = 0; x < frame->width; x++) {
            const int s = x - frame->width / 2, at = y * frame->width + x;
            const float own = picture_at(shape, shape->pictures[pair][0], columns[0] + s * cosine, rows[0] - s * climb),
                        other =
                            picture_at(shape, shape->pictures[pair][1], columns[1] - s * cosine, rows[1] + s * climb);
            if (isnan(own + other)) continue;
            planes[MEAN][at] = (own + other) / 2;
            planes[DIFFERENCE][at] = own - other;
            planes[WEIGHT][at] = 1;
        }
    }
}

static void find_terms(const Opposites *frame, const float *plane, int x, int y, double scale, double terms[LEVEL]) {
    const int64_t line = frame->width;
    const float *at = plane + y * line + x;
    const int up = y > 0, down = y + 1 < frame->height;
    const double across = scale * (at[1] - at[-1]) / (2 * frame->bin_width),
                 along = scale * (at[down * line] - at[-up * line]) / ((up + down) * frame->bin_height);
    const int s = (x - frame->width / 2) * frame->bin_width;
    terms[CENTER] = -2 * across;
    terms[RISE] = along;
    terms[TILT] = 2 * (s * along - (y * frame->bin_height - frame->middle) * across);
}

/* The blur makes a patch of 4 pi times its variance alike. */
static void gather(const Opposites *frame, int passes, float *planes[PLANES], Equations *equations) {
    const int reach = frame->width / 2, stride = frame->height > 16 ? 2 : 1;
    const double side = sqrt(2 * M_PI * passes);
    *equations = (Equations){.noise.unknowns = LEVEL, .patch = side * fmin(side, frame->height) / (2 * stride)};
    for (int tile = 0; tile < TILES; tile++) equations->tiles[tile].unknowns = UNKNOWNS;
    for (int y = 0; y < frame->height; y += stride)
        for (int x = 1; x + 1 < frame->width; x += 2) {
            const int at = y * frame->width + x;
            if (planes[WEIGHT][at] < 0.6F) continue;
            double terms[UNKNOWNS] = {[LEVEL] = 1, [GAIN] = planes[MEAN][at]}, noise[UNKNOWNS];
            find_terms(frame, planes[MEAN], x, y, 1, terms);
            find_terms(frame, planes[DIFFERENCE], x, y, 0.5, noise);
            const int tile = y * TILES_DOWN / frame->height * TILES_ACROSS + abs(x - reach) * TILES_ACROSS / reach;
            least_squares_add(&equations->tiles[tile], terms, planes[DIFFERENCE][at]);
            least_squares_add(&equations->noise, noise, 0);
            equations->squares += pow(planes[DIFFERENCE][at], 2);
        }
}

static PairStep solve(const Opposites *shape, const Equations *equations) {
    LeastSquares all = {.unknowns = UNKNOWNS};
    for (const LeastSquares *tile = equations->tiles; tile < equations->tiles + TILES; tile++)
        for (int i = 0; i < UNKNOWNS; i++) {
            all.right[i] += tile->right[i];
            for (int j = 0; j < UNKNOWNS; j++) all.matrix[i][j] += tile->matrix[i][j];
        }
    PairStep step = {0};
    if (!least_squares_solve(&all, all.right, step.change) ||
        !least_squares_solve(&all, (double[UNKNOWNS]){[TILT] = 1}, step.follows) || !(step.follows[TILT] > 0))
        return (PairStep){0};
    step.information = 1 / step.follows[TILT];
    for (int i = 0; i < UNKNOWNS; i++) step.follows[i] *= step.information;
    step.noise = least_squares_form(&equations->noise, step.follows, step.follows);
    const double left = equations->squares - least_squares_form(&all, step.change, step.change),
                 samples = all.matrix[LEVEL][LEVEL] / equations->patch - UNKNOWNS;
    if (!(samples > 1)) return (PairStep){0};
    step.chance = step.information * left / samples;
    step.model_error = pow(MODEL_ERROR_BINS * shape->bin_width, 2) * all.matrix[CENTER][CENTER] / 4 +
                       pow(MODEL_ERROR_BINS * shape->bin_height, 2) * all.matrix[RISE][RISE];
    for (int i = 0; i < TILES; i++) {
        const LeastSquares *tile = &equations->tiles[i];
        step.tile_information[i] = least_squares_form(tile, step.follows, step.follows);
        step.tile_pulls[i] =
            step.tile_information[i] * step.change[TILT] - least_squares_form(tile, step.follows, step.change);
        for (int j = 0; j < UNKNOWNS; j++) step.tile_pulls[i] += step.follows[j] * tile->right[j];
    }
    return step;
}

static bool step_pair(void *context, int pair, int thread, Error *error) {
    (void)thread;
    Fitting *fitting = context;
    Opposites frame = *fitting->shape;
    const double center = opposites_x(&frame, fitting->pairs[pair].center.value),
                 reach = fmin(center, frame.width - 1 - center);
    fitting->steps[pair] = (PairStep){0};
    if (!(reach >= LEAST_REACH)) return true;
    frame.width = 2 * (int)reach - 1;
    const int64_t bins = (int64_t)frame.width * frame.height;
    float *memory = allocate((PLANES + 1) * bins, sizeof *memory, error);
    if (!memory) return false;
    float *planes[PLANES] = {memory, memory + bins, memory + 2 * bins};
    turn_sides(fitting, pair, &frame, planes);
    for (int i = 0; i < PLANES; i++) picture_blur(&frame, fitting->passes, planes[i], memory + PLANES * bins);
    for (int i = 0; i < WEIGHT; i++)
        for (int64_t at = 0; at < bins; at++) planes[i][at] /= max_float(planes[WEIGHT][at], 1e-6F);
    Equations equations;
    gather(&frame, fitting->passes, planes, &equations);
    fitting->steps[pair] = solve(&frame, &equations);
    free(memory);
    return true;
}

/* The change of the tilt. Slopes that are only noise seem to hold it in place, and are discounted. The deviation comes
 * from how far leaving out each tile would move it, so it covers errors that all pairs share, or that are not noise. It
 * is never less than the residuals' noise alone would give. */
static Estimate join_steps(const Fitting *fitting) {
    PairStep sum = {0};
    double pull = 0;
    for (const PairStep *step = fitting->steps; step < fitting->steps + fitting->shape->count; step++) {
        pull += step->information * step->change[TILT];
        sum.information += step->information;
        sum.noise += step->noise;
        sum.chance += step->chance;
        sum.model_error += step->model_error;
        for (int i = 0; i < TILES; i++) {
            sum.tile_information[i] += step->tile_information[i];
            sum.tile_pulls[i] += step->tile_pulls[i];
        }
    }
    if (!(sum.information > 0)) return (Estimate){0, INFINITY};
    const double signal = 1 - sum.noise / sum.information, alone = pull / sum.information;
    double variance = 0;
    for (int i = 0; i < TILES; i++)
        variance +=
            pow((sum.tile_pulls[i] - alone * sum.tile_information[i]) / (sum.information - sum.tile_information[i]), 2);
    variance = fmax(variance, sum.chance / pow(sum.information, 2)) + sum.model_error / sum.information;
    const bool tells = signal > LEAST_SIGNAL && isfinite(variance);
    return (Estimate){alone / fmax(signal, LEAST_SIGNAL), tells ? sqrt(variance) / signal : INFINITY};
}

static double within(double value, double most) {
    return fmax(fmin(value, most), -most);
}

/* No step moves a bin by much more than the blur's width. What the last one leaves counts as an error. */
bool tilt_fit(const Opposites *opposites, int passes, Pool *pool, MirrorFit *pairs, Estimate *tilt, Error *error) {
    Fitting fitting = {.shape = opposites, .passes = passes, .tilt = tilt->value, .pairs = pairs};
    const double blur = sqrt(passes), across = blur * opposites->bin_width, down = blur * opposites->bin_height;
    for (int round = 0; round < STEPS; round++) {
        if (!pool_run(pool, opposites->count, step_pair, &fitting, error)) return false;
        const Estimate joint = join_steps(&fitting);
        const double x = opposites_x(opposites, pairs[0].center.value),
                     reach = fmax(fmin(x, opposites->width - x), 1) * opposites->bin_width;
        const double change = within(joint.value, down / reach);
        double moved = 0;
        for (int i = 0; i < opposites->count; i++) {
            const PairStep *step = &fitting.steps[i];
            const double extra = change - step->change[TILT],
                         sideways = step->change[CENTER] + extra * step->follows[CENTER];
            pairs[i].center.value += within(sideways, across);
            pairs[i].rise.value += within(step->change[RISE] + extra * step->follows[RISE], down);
            moved += fabs(sideways) / across / opposites->count;
        }
        fitting.tilt += change;
        *tilt = (Estimate){fitting.tilt, hypot(joint.deviation, joint.value)};
        if (fabs(joint.value) < joint.deviation / 4 && fabs(joint.value) < 0.05 * down / reach && moved < 0.05) break;
    }
    return true;
}
