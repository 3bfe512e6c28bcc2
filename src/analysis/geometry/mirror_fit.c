/* A search over whole bins, then Gauss-Newton steps, first on well blurred pictures and then on sharper ones.
 * Each unknown is taken from the pictures that fix it better. */
#include "analysis/geometry/mirror_fit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/geometry/least_squares.h"
#include "analysis/geometry/pictures.h"
#include "analysis/lanes.h"

enum { CENTER, RISE, TILT, LEVEL, GAIN, UNKNOWNS };
enum { TILES_ACROSS = 8, TILES_DOWN = 4, TILES = TILES_ACROSS * TILES_DOWN, STEPS = 8 };
enum { LEAST_OVERLAP = 12 };
static const double MODEL_ERROR_BINS = 0.025; /* what interpolation alone may displace a feature by */

/* Lengths are in pixels of the detector, from the middle of the pictures' first bin. */
typedef struct {
    const Opposites *shape;
    float *sides[2];
    double unknowns[UNKNOWNS];
    double sine, cosine; /* of the tilt, while the equations are gathered */
    bool fixed[LEVEL];
    int passes, stride; /* of the blur, and between the bins that are compared */
} Match;

enum { SEARCHED_ACROSS = 96, SEARCHED_DOWN = 48 };

/* The second side's mirror image about one centre, on a sparse grid over the overlap. NAN off the picture. */
typedef struct {
    int first, across, down; /* the first column, and the steps */
    int columns, lines;
    float values[SEARCHED_DOWN][SEARCHED_ACROSS];
} Mirrored;

/* False if the overlap is too short. */
static bool mirror_about(const Match *match, int twice, Mirrored *mirrored) {
    const Opposites *shape = match->shape;
    const Reflection mirror = reflection_about(shape, twice / 2.0, match->unknowns[TILT]);
    const int first = max_int(twice - shape->width + 1, 0), end = min_int(twice + 1, shape->width);
    const int across = 1 + shape->width / SEARCHED_ACROSS, down = 1 + shape->height / SEARCHED_DOWN;
    if (end - first < LEAST_OVERLAP) return false;
    *mirrored = (Mirrored){.first = first,
                           .across = across,
                           .down = down,
                           .columns = divide_up(end - first, across),
                           .lines = divide_up(shape->height, down)};
    for (int line = 0; line < mirrored->lines; line++)
        for (int i = 0; i < mirrored->columns; i++)
            mirrored->values[line][i] =
                picture_reflected(shape, match->sides[1], &mirror, first + i * across, line * down);
    return true;
}

/* 1 - the squared correlation, at whole bins. */
static double mismatch_at(const Match *match, const Mirrored *mirrored, int rise) {
    double n = 0, a = 0, b = 0, aa = 0, bb = 0, ab = 0;
    for (int line = 0; line < mirrored->lines; line++) {
        const int64_t y = line * mirrored->down - rise;
        if (y < 0 || y >= match->shape->height) continue;
        const float *side = match->sides[0] + y * match->shape->width + mirrored->first;
        for (int64_t i = 0; i < mirrored->columns; i++) {
            const double own = side[i * mirrored->across], other = mirrored->values[line][i];
            if (!isnan(other)) n++, a += own, b += other, aa += own * own, bb += other * other, ab += own * other;
        }
    }
    const double shared = ab - a * b / n, all = (aa - a * a / n) * (bb - b * b / n);
    return shared > 0 && all > 0 ? 1 - shared * shared / all : 1;
}

/* A sample that is alike at all heights fits any rise, so one is believed only if it halves the mismatch. */
static void search(Match *match) {
    const Opposites *shape = match->shape;
    const int start = (int)lround(2 * match->unknowns[CENTER] / shape->bin_width), reach = 2 + shape->width / 16;
    const int most_rise = match->fixed[RISE] ? 0 : min_int(shape->height * 2 / 5, 24);
    double least = INFINITY;
    for (int twice = start - reach; twice <= start + reach; twice++) {
        Mirrored mirrored;
        if (!mirror_about(match, twice, &mirrored)) continue;
        for (int i = 0; i <= (abs(twice - start) <= reach / 3 ? 2 * most_rise : 0); i++) {
            const int rise = i % 2 ? -(i + 1) / 2 : i / 2;
            const double mismatch = (mismatch_at(match, &mirrored, rise) + 1e-5) * (rise ? 2 : 1);
            if (mismatch >= least) continue;
            least = mismatch;
            match->unknowns[CENTER] = twice * shape->bin_width / 2.0;
            match->unknowns[RISE] = rise * shape->bin_height;
        }
    }
}

typedef struct {
    double value, across, down; /* the slopes are per pixel */
} Sample;

/* Bilinear. False near the sides, where blurring has bent the picture, and off it. */
static bool sample_at(const Opposites *shape, const float *picture, double column, double row, Sample *sample) {
    const double x = column / shape->bin_width, y = row / shape->bin_height;
    if (!(x >= 3 && x <= shape->width - 4 && y >= -0.25 && y <= shape->height - 0.75)) return false;
    const int width = shape->width, left = (int)x, top = clamp_int((int)y, 0, max_int(shape->height - 2, 0));
    *sample = (Sample){0};
    for (int corner = 0; corner < 4; corner++) {
        const int line = min_int(top + corner / 2, shape->height - 1);
        const int up = line > 0, down = line + 1 < shape->height;
        const float *at = picture + (int64_t)line * width + left + corner % 2;
        const double weight = (corner % 2 ? x - left : 1 - x + left) * (corner / 2 ? y - top : 1 - y + top);
        sample->value += weight * at[0];
        sample->across += weight * (at[1] - at[-1]);
        sample->down += weight * (at[down ? width : 0] - at[up ? -width : 0]) * (up && down ? 1 : 2);
    }
    sample->across /= 2 * shape->bin_width;
    sample->down /= 2 * shape->bin_height;
    return true;
}

typedef struct {
    LeastSquares all;
    LeastSquares noise;            /* of half the difference between the sides' slopes, which holds no signal */
    double tiles[TILES][UNKNOWNS]; /* each tile's part of all.right */
    double squares, area;          /* the mean squared residual, and the bins that were compared */
} Equations;

/* The point at (s, z) from the axis is seen at (s, z - rise / 2) in one side, and at (-s, z + rise / 2) in the other.
 */
static void add_point(const Match *match, double s, double z, int tile, Equations *equations) {
    const Opposites *shape = match->shape;
    const double *now = match->unknowns, sine = match->sine, cosine = match->cosine;
    Sample seen[2];
    double slopes[2][UNKNOWNS] = {0}, terms[UNKNOWNS] = {0}, noise[UNKNOWNS] = {0};
    for (int side = 0; side < 2; side++) {
        const double sign = side ? -1 : 1, across = sign * s, along = z - sign * now[RISE] / 2;
        if (!sample_at(shape, match->sides[side], now[CENTER] + across * cosine + along * sine,
                       shape->middle + along * cosine - across * sine, &seen[side]))
            return;
        slopes[side][CENTER] = -sign * seen[side].across;
        slopes[side][RISE] = seen[side].down / 2;
        slopes[side][TILT] = -sign * (seen[side].across * along - seen[side].down * across);
    }
    for (int i = 0; i < LEVEL; i++) {
        if (match->fixed[i]) continue;
        terms[i] = slopes[0][i] + slopes[1][i];
        noise[i] = slopes[0][i] - slopes[1][i];
    }
    terms[LEVEL] = 1;
    terms[GAIN] = (seen[0].value + seen[1].value) / 2;
    const double residual = seen[0].value - seen[1].value - now[LEVEL] - now[GAIN] * terms[GAIN];
    least_squares_add(&equations->all, terms, residual);
    equations->squares += residual * residual;
    least_squares_add(&equations->noise, noise, 0);
    for (int i = 0; i < UNKNOWNS; i++) equations->tiles[tile][i] += terms[i] * residual;
}

ALSO_FOR_AVX2 static void gather(Match *match, Equations *equations) {
    const Opposites *shape = match->shape;
    match->sine = sin(match->unknowns[TILT]);
    match->cosine = cos(match->unknowns[TILT]);
    const double x = match->unknowns[CENTER] / shape->bin_width;
    const int reach = (int)fmax(fmin(x, shape->width - 1 - x), 0);
    const int across = reach > 24 ? match->stride : 1, down = shape->height > 32 ? match->stride : 1;
    *equations = (Equations){.all.unknowns = UNKNOWNS, .noise.unknowns = LEVEL};
    for (int y = 0; y < shape->height; y += down)
        for (int i = 0; i <= 2 * reach; i += across)
            add_point(match, (i - reach) * shape->bin_width, y * shape->bin_height - shape->middle,
                      y * TILES_DOWN / shape->height * TILES_ACROSS + i * TILES_ACROSS / (2 * reach + 1), equations);
    const double points = equations->all.matrix[LEVEL][LEVEL];
    equations->squares /= points;
    equations->area = points * across * down;
}

static bool settle(Match *match, Equations *equations) {
    const Opposites *shape = match->shape;
    const double start = match->unknowns[TILT];
    for (int step = 0; step < STEPS; step++) {
        double change[MOST_UNKNOWNS];
        gather(match, equations);
        if (!least_squares_solve(&equations->all, equations->all.right, change)) return false;
        const double moved = fabs(change[CENTER]) / shape->bin_width + fabs(change[RISE]) / shape->bin_height +
                             fabs(change[TILT]) * shape->width / 2;
        for (int i = 0; i < UNKNOWNS; i++) match->unknowns[i] += change[i] / fmax(moved / 3, 1);
        if (moved < 0.02) break;
    }
    return fabs(match->unknowns[TILT] - start) < 0.2;
}

/* From how much the tiles disagree, so it covers a mismatch that is not noise too. Slopes that the two sides do not
 * share only seem to hold the unknown in place, and are discounted. */
static double deviation_of(const Match *match, const Equations *equations, int unknown) {
    double unit[MOST_UNKNOWNS] = {0}, weights[MOST_UNKNOWNS], variance = 0;
    unit[unknown] = 1;
    if (!least_squares_solve(&equations->all, unit, weights) || !(weights[unknown] > 0)) return INFINITY;
    for (int tile = 0; tile < TILES; tile++) {
        double pull = 0;
        for (int i = 0; i < UNKNOWNS; i++) pull += weights[i] * equations->tiles[tile][i];
        variance += pull * pull;
    }
    const double across = MODEL_ERROR_BINS * match->shape->bin_width,
                 down = MODEL_ERROR_BINS * match->shape->bin_height;
    variance += weights[unknown] * (across * across * equations->all.matrix[CENTER][CENTER] / 4 +
                                    down * down * equations->all.matrix[RISE][RISE]);
    const double signal = 1 - least_squares_form(&equations->noise, weights, weights) / weights[unknown];
    return signal > 0.4 ? sqrt(variance) / signal : INFINITY;
}

/* In a small or noisy overlap, the fit may have followed the noise. So it is made again with the unknown held at its
 * expected value, and the ratio of the two likelihoods says how many deviations lie between. A patch of 4 pi times the
 * blur's variance counts as one independent sample. */
static double deviation_by_refit(const Match *match, const Equations *equations, int unknown, double expected) {
    Match held = *match;
    Equations without;
    held.unknowns[unknown] = expected;
    for (int i = 0; i < LEVEL; i++) held.fixed[i] |= i == unknown || unknown == CENTER;
    if (!settle(&held, &without)) return 0;
    const double blurred = sqrt(2 * M_PI * match->passes), height = match->shape->height;
    const double patches = equations->area / (blurred * fmin(blurred, height));
    const double evidence = fmax(patches - 2, 0) * log(without.squares / equations->squares);
    return evidence > 0 ? fabs(match->unknowns[unknown] - expected) / sqrt(evidence) : INFINITY;
}

static Estimate estimate(const Match *match, const Equations *equations, int unknown, double expected) {
    Estimate found = {match->unknowns[unknown], deviation_of(match, equations, unknown)};
    if (fabs(found.value - expected) > 3 * found.deviation)
        found.deviation = fmax(found.deviation, deviation_by_refit(match, equations, unknown, expected));
    return found;
}

typedef struct {
    const Opposites *opposites;
    Axis start;
    double expected_tilt;
    MirrorFit *fits;
} Fitting;

static bool fit_pair(void *context, int pair, int thread, Error *error) {
    (void)thread;
    const Fitting *fitting = context;
    const Opposites *shape = fitting->opposites;
    const int64_t pixels = (int64_t)shape->width * shape->height;
    float *memory = allocate(3 * pixels, sizeof *memory, error);
    if (!memory) return false;
    const double center = opposites_x(shape, fitting->start.center) * shape->bin_width;
    const double expected[LEVEL] = {[CENTER] = center, [TILT] = fitting->expected_tilt};
    const bool flat = shape->height < LEAST_TILTED_HEIGHT;
    Match match = {.shape = shape,
                   .sides = {memory, memory + pixels},
                   .unknowns = {[CENTER] = center, [TILT] = fitting->start.tilt},
                   .fixed = {[RISE] = flat, [TILT] = flat}};
    Estimate found[LEVEL];
    for (int i = 0; i < LEVEL; i++) found[i] = (Estimate){expected[i], INFINITY};
    for (int sharp = 0; sharp < 2; sharp++) {
        match.passes = sharp ? 3 : 14;
        match.stride = sharp ? 2 : 4;
        for (int side = 0; side < 2; side++) {
            memcpy(match.sides[side], shape->pictures[pair][side], (size_t)pixels * sizeof *memory);
            picture_blur(shape, match.passes, match.sides[side], memory + 2 * pixels);
        }
        if (!sharp) search(&match);
        Equations equations;
        if (!settle(&match, &equations)) break;
        for (int i = 0; i < LEVEL; i++) {
            const Estimate now = estimate(&match, &equations, i, expected[i]);
            if (now.deviation < found[i].deviation) found[i] = now;
        }
    }
    found[CENTER].value = opposites_column(shape, found[CENTER].value / shape->bin_width);
    fitting->fits[pair] = (MirrorFit){.center = found[CENTER], .tilt = found[TILT], .rise = found[RISE]};
    free(memory);
    return true;
}

bool mirror_fit_all(const Opposites *opposites, Axis start, double expected_tilt, Pool *pool, MirrorFit *fits,
                    Error *error) {
    Fitting fitting = {opposites, start, expected_tilt, fits};
    return pool_run(pool, opposites->count, fit_pair, &fitting, error);
}

/* The pairs share the flats' errors, so their mean's deviation is put midway between that of independent pairs and
 * that of the best one. It is at least what their scatter gives. */
static Estimate mean_of_pairs(const Estimate *estimates, int count) {
    double sum = 0, squares = 0, weights = 0, best = INFINITY;
    int used = 0;
    for (const Estimate *pair = estimates; pair < estimates + count; pair++) {
        if (!isfinite(pair->deviation)) continue;
        sum += pair->value / (pair->deviation * pair->deviation);
        squares += pow(pair->value / pair->deviation, 2);
        weights += 1 / (pair->deviation * pair->deviation);
        best = fmin(best, pair->deviation);
        used++;
    }
    if (!(weights > 0)) return (Estimate){0, INFINITY};
    const double mean = sum / weights, scatter = sqrt(fmax(squares / weights - mean * mean, 0) / max_int(used - 1, 2));
    return (Estimate){mean, fmax(sqrt(best / sqrt(weights)), scatter)};
}

Estimate mirror_mean_tilt(const MirrorFit *fits, int count) {
    Estimate tilts[MOST_OPPOSITES];
    for (int i = 0; i < count; i++) tilts[i] = fits[i].tilt;
    return mean_of_pairs(tilts, count);
}

Estimate mirror_mean_center(const MirrorFit *fits, int count) {
    Estimate centers[MOST_OPPOSITES];
    for (int i = 0; i < count; i++) centers[i] = fits[i].center;
    return mean_of_pairs(centers, count);
}
