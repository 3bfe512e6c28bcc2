#include "analysis/geometry/mass.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/geometry/least_squares.h"
#include "analysis/lanes.h"
#include "analysis/row_sample.h"
#include "base/order.h"

enum { SECTORS = 24, ZONES = 3, LEAST_COLUMNS = 24 };

/* Of one row of one view. */
typedef struct {
    double zones[2][ZONES]; /* mean line integrals, from each side inwards */
    double mean;
    double mass;   /* above the level of the outer zones */
    double moment; /* about the middle column, where a level has none */
} Moments;

typedef struct {
    const Sinograms *sinograms;
    Moments *moments; /* [row][view] */
} Weighing;

typedef struct {
    double sum, moment; /* about the middle */
} LineSums;

static LineSums sum_line(const float *line, int width) {
    const float middle = (float)(width - 1) / 2;
    Lanes sums = {0}, moments = {0}, arms = (Lanes){0, 1, 2, 3, 4, 5, 6, 7} - middle;
    int column = 0;
    for (; column + LANES <= width; column += LANES, arms += (float)LANES) {
        sums += LANES_AT(line + column);
        moments += LANES_AT(line + column) * arms;
    }
    LineSums all = {.sum = lanes_total(&sums), .moment = lanes_total(&moments)};
    for (; column < width; column++) {
        all.sum += line[column];
        all.moment += line[column] * ((float)column - middle);
    }
    return all;
}

static Moments weigh_line(const float *line, int width) {
    const int zone = divide_up(width, 32);
    Moments moments = {0};
    for (int i = 0; i < ZONES; i++) {
        moments.zones[0][i] = sum_line(line + (ptrdiff_t)i * zone, zone).sum / zone;
        moments.zones[1][i] = sum_line(line + width - (ptrdiff_t)(i + 1) * zone, zone).sum / zone;
    }
    const LineSums all = sum_line(line, width);
    moments.mean = all.sum / width;
    moments.mass = all.sum - width * (moments.zones[0][0] + moments.zones[1][0]) / 2;
    moments.moment = all.moment;
    return moments;
}

ALSO_FOR_AVX2 static bool weigh_view(void *context, int view, int thread, Error *error) {
    (void)thread, (void)error;
    const Weighing *weighing = context;
    const Sinograms *sinograms = weighing->sinograms;
    for (int row = 0; row < sinograms->row_count; row++)
        weighing->moments[(int64_t)row * sinograms->views + view] =
            weigh_line(sinograms_line(sinograms, row, view), span_length(sinograms->columns));
    return true;
}

static Span sector_of(int sector, int sectors, int views) {
    return (Span){(int)((int64_t)sector * views / sectors), (int)((int64_t)(sector + 1) * views / sectors)};
}

/* Over all rows. */
static Moments mean_levels(const Weighing *weighing, Span views) {
    const Sinograms *sinograms = weighing->sinograms;
    const double share = 1.0 / sinograms->row_count / span_length(views);
    Moments mean = {0};
    for (int row = 0; row < sinograms->row_count; row++)
        for (int view = views.first; view < views.end; view++) {
            const Moments *moments = &weighing->moments[(int64_t)row * sinograms->views + view];
            for (int i = 0; i < 2 * ZONES; i++) mean.zones[i % 2][i / 2] += share * moments->zones[i % 2][i / 2];
            mean.mean += share * moments->mean;
        }
    return mean;
}

/* A weak beam darkens both sides too, but evenly. So a side is shaded if it is at times much darker than the other, or
 * if it is always dark and grows darker inwards from the very edge. */
static bool shades_side(const Weighing *weighing, int side) {
    const int views = weighing->sinograms->views;
    const Moments all = mean_levels(weighing, (Span){0, views});
    const double clear = 0.03 + 0.15 * fabs(all.mean), *zones = all.zones[side];
    double least = INFINITY;
    for (int sector = 0; sector < SECTORS; sector++) {
        const Moments part = mean_levels(weighing, sector_of(sector, SECTORS, views));
        if (part.zones[side][0] - part.zones[!side][0] > clear) return true;
        least = fmin(least, part.zones[side][0]);
    }
    return least > clear && zones[2] - zones[0] > 0.005 * zones[0] && zones[1] - zones[0] > 0.1 * (zones[2] - zones[0]);
}

/* Gives each view the distance of its centre of mass from the best sinusoid, and the share by which its mass is off. */
static bool find_residuals(const Sinograms *sinograms, const Moments *moments, double *offsets, double *excesses) {
    double mass = 0, solution[MOST_UNKNOWNS];
    for (int view = 0; view < sinograms->views; view++) mass += moments[view].mass / sinograms->views;
    if (!(mass > 0)) return false;
    LeastSquares sinusoid = {.unknowns = 3};
    for (int view = 0; view < sinograms->views; view++) {
        offsets[view] = moments[view].moment / mass - sinograms->shifts[view];
        excesses[view] = moments[view].mass / mass - 1;
        const double angle = sinograms->angles[view];
        least_squares_add(&sinusoid, (double[]){1, cos(angle), sin(angle)}, offsets[view]);
    }
    if (!least_squares_solve(&sinusoid, sinusoid.right, solution)) return false;
    for (int view = 0; view < sinograms->views; view++)
        offsets[view] -=
            solution[0] + solution[1] * cos(sinograms->angles[view]) + solution[2] * sin(sinograms->angles[view]);
    return true;
}

/* Noise, beam hardening and a changing beam move the centre of mass too, but they also change the mass: a share e of it
 * that appears anywhere in the field moves the centre by up to e width / 2. Returns NAN if that could hide a pixel. */
static double wander_in(const Sinograms *sinograms, const double *offsets, const double *excesses, int sectors) {
    double least = INFINITY, most = -INFINITY, offset_squares = 0, excess_squares = 0;
    for (int sector = 0; sector < sectors; sector++) {
        const Span views = sector_of(sector, sectors, sinograms->views);
        double offset = 0, excess = 0;
        for (int view = views.first; view < views.end; view++) {
            offset += offsets[view] / span_length(views);
            excess += excesses[view] / span_length(views);
        }
        least = fmin(least, offset);
        most = fmax(most, offset);
        offset_squares += offset * offset / sectors;
        excess_squares += excess * excess / sectors;
    }
    const double offset = sqrt(offset_squares), explained = sqrt(excess_squares) * span_length(sinograms->columns) / 2;
    if (offset > 0.2 && most - least > 1 && offset > 1.5 * explained) return most - least;
    return explained < 0.2 ? 0 : NAN;
}

/* A stage moves all rows, so most of those that can tell must agree. Single views show a jitter, and sectors a drift.
 */
static double find_wander(const Weighing *weighing, double *offsets, double *excesses) {
    const Sinograms *sinograms = weighing->sinograms;
    float wanders[MOST_SAMPLED_ROWS];
    int count = 0;
    for (int row = 0; row < sinograms->row_count; row++) {
        if (!find_residuals(sinograms, weighing->moments + (int64_t)row * sinograms->views, offsets, excesses))
            continue;
        const double wander = fmax(wander_in(sinograms, offsets, excesses, SECTORS),
                                   wander_in(sinograms, offsets, excesses, sinograms->views));
        if (!isnan(wander)) wanders[count++] = (float)wander;
    }
    return 3 * count >= sinograms->row_count ? select_rank(wanders, count, (count - 1) / 2) : 0;
}

bool mass_measure(const Sinograms *sinograms, MassFit *fit, Error *error) {
    *fit = (MassFit){0};
    if (sinograms->views < SECTORS || span_length(sinograms->columns) < LEAST_COLUMNS) return true;
    Weighing weighing = {sinograms, allocate((int64_t)sinograms->row_count * sinograms->views, sizeof(Moments), error)};
    double *residuals = allocate(2 * (int64_t)sinograms->views, sizeof *residuals, error);
    const bool ok = weighing.moments && residuals &&
                    pool_run_batched(sinograms->input->pool, sinograms->views, weigh_view, &weighing, error);
    for (int side = 0; ok && side < 2; side++) fit->shades_side[side] = shades_side(&weighing, side);
    if (ok && !fit->shades_side[0] && !fit->shades_side[1])
        fit->wander = find_wander(&weighing, residuals, residuals + sinograms->views);
    free(weighing.moments);
    free(residuals);
    return ok;
}
