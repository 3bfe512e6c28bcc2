#include "analysis/alignment/bands.h"

#include "analysis/alignment/agreement.h"

enum { LEAST_COLUMNS = 96, MOST_COLUMNS = 1024, AIR_SHARE = 32, SECTORS = 8, SLOPE_COLUMNS = 4, NOISE_ALLOWANCE = 2 };

/* How far the mass may differ between directions, as beam hardening makes it; and the least mass that is more than the
 * flats' errors. Both are shares: of the band's mass, and of the heaviest band's. */
static const double MASS_SCATTER = 0.03, LEAST_MASS = 0.05;

/* Details finer than the views are dense fit any shift. */
int band_binning(const Geometry *geometry) {
    return divide_up(geometry->columns, clamp_int(3 * geometry->views, LEAST_COLUMNS, MOST_COLUMNS));
}

static float *view_of(const Bands *bands, int band, int view) {
    return bands->values + ((int64_t)band * bands->geometry->views + view) * bands->columns;
}

static int border_columns(const Bands *bands) {
    return max_int(bands->columns / AIR_SHARE, 1);
}

static double air_level(const Bands *bands, const float *view) {
    const int border = border_columns(bands);
    double sum = 0;
    for (int i = 0; i < border; i++)
        sum += (bands->cut[0] ? 0 : view[i]) + (bands->cut[1] ? 0 : view[bands->columns - 1 - i]);
    return sum / (border * (2 - bands->cut[0] - bands->cut[1]));
}

/* The mean mass above the air's level, and its scatter between sectors of the half turn, beyond that of noise. A half
 * acquisition's views count on the axis's wide side alone, where two opposite ones together see all. */
static void weigh(const Bands *bands, int band, double *mass, double *scatter) {
    const Geometry *geometry = bands->geometry;
    const int axis = clamp_int((int)(geometry->centers[0] / bands->binning), 0, bands->columns);
    const Span columns = {bands->cut[0] ? axis : 0, bands->cut[1] ? axis : bands->columns};
    double sums[SECTORS] = {0}, counts[SECTORS] = {0}, squares = 0, steps = 0, before = 0;
    *mass = 0;
    for (int view = 0; view < geometry->views; view++) {
        const float *values = view_of(bands, band, view);
        const double turns = geometry->angles[view] / M_PI;
        const int sector = (int)((turns - floor(turns)) * SECTORS) % SECTORS;
        double sum = -air_level(bands, values) * span_length(columns);
        for (int column = columns.first; column < columns.end; column++) sum += values[column];
        steps += view ? pow(sum - before, 2) : 0;
        before = sum;
        sums[sector] += sum;
        counts[sector]++;
        *mass += sum / geometry->views;
    }
    for (int i = 0; i < SECTORS; i++) squares += counts[i] > 0 ? counts[i] * pow(sums[i] / counts[i] - *mass, 2) : 0;
    /* Noise of variance v adds about v to `squares` for each sector, and 2 v to `steps` for each view. */
    *scatter = sqrt(fmax(squares - NOISE_ALLOWANCE * SECTORS * steps / (2 * geometry->views), 0) / geometry->views);
}

/* A round body that is wider than the field keeps its mass too, but is steepest at the borders. From the outermost
 * strip to the next it rises by at least twice its height over AIR_SHARE, and air by nothing. */
static bool has_level_borders(const Bands *bands, int band) {
    const int border = border_columns(bands), last = bands->columns - 1;
    double rise = 0, height = 0;
    for (int view = 0; view < bands->geometry->views && 2 * border <= last; view++) {
        const float *values = view_of(bands, band, view);
        float highest = values[0];
        for (int column = 1; column <= last; column++) highest = max_float(highest, values[column]);
        height += highest - air_level(bands, values);
        for (int i = 0; i < border; i++)
            rise += (bands->cut[0] ? 0 : values[border + i] - values[i]) +
                    (bands->cut[1] ? 0 : values[last - border - i] - values[last - i]);
    }
    return rise / (border * (2 - bands->cut[0] - bands->cut[1])) < height / AIR_SHARE;
}

/* Returns how many there are. One among many may have passed by chance, and would have no other to check it. */
static int keep_enclosed(const Bands *bands) {
    double masses[MOST_BANDS], scatters[MOST_BANDS], heaviest = 0;
    for (int band = 0; band < bands->count; band++) {
        weigh(bands, band, &masses[band], &scatters[band]);
        heaviest = fmax(heaviest, masses[band]);
    }
    int enclosed[MOST_BANDS], count = 0;
    for (int band = 0; band < bands->count; band++)
        if (masses[band] > LEAST_MASS * heaviest && scatters[band] < MASS_SCATTER * masses[band] &&
            has_level_borders(bands, band))
            enclosed[count++] = band;
    if (count == 1 && bands->count > 1) return 0;
    for (int kept = 0; kept < count; kept++)
        for (int view = 0; view < bands->geometry->views; view++) {
            const float *from = view_of(bands, enclosed[kept], view), air = (float)air_level(bands, from);
            float *to = view_of(bands, kept, view);
            for (int column = 0; column < bands->columns; column++) to[column] = from[column] - air;
        }
    return count;
}

/* With no air to go by, the borders of all bands together stand for the beam's level. */
static void level_wide_sample(Bands *bands) {
    bands->cut[0] = bands->cut[1] = false;
    for (int view = 0; view < bands->geometry->views; view++) {
        double level = 0;
        for (int band = 0; band < bands->count; band++)
            level += air_level(bands, view_of(bands, band, view)) / bands->count;
        for (int band = 0; band < bands->count; band++)
            for (int column = 0; column < bands->columns; column++) view_of(bands, band, view)[column] -= (float)level;
    }
    bands->cut[0] = bands->cut[1] = true;
}

/* The squared slopes. Each is multiplied by the next view's and not by itself, so that noise adds nothing. */
static double information_of(const Bands *bands, int band) {
    double sum = 0;
    for (int view = 1; view < bands->geometry->views; view++) {
        const float *now = view_of(bands, band, view), *before = view_of(bands, band, view - 1);
        for (int i = SLOPE_COLUMNS; i < bands->columns; i++)
            sum += (now[i] - now[i - SLOPE_COLUMNS]) * (before[i] - before[i - SLOPE_COLUMNS]);
    }
    return fmax(sum, 0);
}

void bands_choose(Bands *bands) {
    const bool half_acquisition = bands->geometry->overlap.direction != 0,
               axis_is_left = 2 * bands->geometry->centers[0] < bands->geometry->columns;
    bands->cut[0] = half_acquisition && axis_is_left;
    bands->cut[1] = half_acquisition && !axis_is_left;
    const int enclosed = keep_enclosed(bands);
    if (enclosed)
        bands->count = enclosed;
    else
        level_wide_sample(bands);
    double information[MOST_BANDS];
    for (int band = 0; band < bands->count; band++) information[band] = information_of(bands, band);
    bands->split = bands->count > 1 ? halve_information(information, bands->count) : 1;
}
