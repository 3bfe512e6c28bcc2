/* Correlates each pair's sides about every half column at once, in octaves of spatial frequency, over the part of the
 * detector that both cover. A correlation counts for as many independent features as it rests on. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/center/axis.h"
#include "analysis/center/fft.h"

static const double BEST_CORRELATION = 0.999;

/* Sums over the pairs and the overlap, for one centre; a is one side and b the other, mirrored. */
typedef struct {
    double products, squared_products; /* of ab, and of (ab)^2 */
    double energy;                     /* of (a^2 + b^2) / 2 */
    double persistence;                /* of (a a' + b b') / 2, where a' is of the pair before */
} Sums;

/* What holds for one row in the current octave, whatever the centre. */
typedef struct {
    double expected;    /* the correlation that the controls reach */
    double sample_size; /* columns per independent sample */
} Texture;

typedef struct {
    Pairs smooth; /* a copy, less the finer octaves */
    int width, octave;
    Fft fft;
    Texture *textures; /* [row] */
    Sums *sums;        /* [row + 1][2 width] */
    float *curves;
} Weighing;

/* The columns at each end that an octave's filter cannot serve. */
static int margin_of(int octave) {
    return (2 << octave) - 1;
}

/* One step of the undecimated wavelet transform: smooths by (1, 2, 1)/4 with holes, and keeps what that removed. */
static void split_octave(const Weighing *weighing, float *smooth, float *detail) {
    const int step = 1 << weighing->octave, first = margin_of(weighing->octave), stop = weighing->width - first;
    for (int u = first; u < stop; u++) detail[u] = (2 * smooth[u] - smooth[u - step] - smooth[u + step]) / 4;
    for (int u = first; u < stop; u++) smooth[u] -= detail[u];
}

typedef struct {
    float *details[2], *signal;
    float complex *spectra[2], *totals[2], *power;
    double *energy, *persistence; /* per column, then summed from the left */
} Work;

static void add_convolution(const Weighing *weighing, const Work *work, bool squared) {
    for (int side = 0; side < 2; side++) {
        const float *detail = work->details[side];
        float complex *spectrum = work->spectra[side];
        for (int u = 0; u < weighing->width; u++) work->signal[u] = squared ? detail[u] * detail[u] : detail[u];
        fftwf_execute_dft_r2c(weighing->fft.forward, work->signal, spectrum);
        for (int k = 0; !squared && k <= weighing->fft.length / 2; k++)
            work->power[k] += crealf(spectrum[k]) * crealf(spectrum[k]) + cimagf(spectrum[k]) * cimagf(spectrum[k]);
    }
    fft_add_product(&weighing->fft, work->spectra[0], work->spectra[1], work->totals[squared]);
}

static void add_pair(const Weighing *weighing, const Work *work, int row, int pair) {
    const int width = weighing->width;
    for (int side = 0; side < 2; side++) {
        float *previous = work->details[side], *detail = work->signal;
        memset(detail, 0, (size_t)width * sizeof *detail);
        split_octave(weighing, pairs_profile(&weighing->smooth, row, pair, side), detail);
        for (int u = 0; u < width; u++) {
            work->energy[u + 1] += 0.5 * detail[u] * detail[u];
            work->persistence[u + 1] += 0.5 * detail[u] * previous[u];
            previous[u] = detail[u];
        }
    }
    add_convolution(weighing, work, false);
    add_convolution(weighing, work, true);
}

/* Features that move too far between views cannot be matched, and the controls tell which those are. */
static double control_correlation(const Weighing *weighing, const Work *work, int row) {
    const Pairs *pairs = &weighing->smooth;
    double products = 0, energy = 0;
    for (int pair = pairs->count; pair < pairs->count + pairs->controls; pair++) {
        const float *a = work->details[0], *b = work->details[1];
        for (int side = 0; side < 2; side++)
            split_octave(weighing, pairs_profile(pairs, row, pair, side), work->details[side]);
        for (int u = 0; u < weighing->width; u++) {
            products += a[u] * b[u];
            energy += 0.5 * (a[u] * a[u] + b[u] * b[u]);
        }
    }
    return energy > 0 ? fmax(0, products / energy) : 1;
}

/* The sum of the squared autocorrelation. Where that exceeds white noise's, the octave only repeats a coarser one, and
 * is discounted again by the same factor. */
static double sample_size(const Weighing *weighing, const Work *work) {
    const int step = 1 << weighing->octave;
    const double white = fmax(1.9, 1.4 * step);
    fftwf_execute_dft_c2r(weighing->fft.backward, work->power, work->signal);
    double size = 1;
    for (int lag = 1; work->signal[0] > 0 && lag < min_int(weighing->width, 4 + 4 * step); lag++)
        size += 2 * pow(work->signal[lag] / work->signal[0], 2);
    return size > white ? size * size / white : white;
}

static void collect_sums(const Weighing *weighing, const Work *work, Sums *sums) {
    const int width = weighing->width;
    for (int u = 0; u < width; u++) {
        work->energy[u + 1] += work->energy[u];
        work->persistence[u + 1] += work->persistence[u];
    }
    fftwf_execute_dft_c2r(weighing->fft.backward, work->totals[0], work->signal);
    for (int twice = 0; twice < 2 * width; twice++)
        sums[twice] = (Sums){.products = work->signal[twice] / (double)weighing->fft.length};
    fftwf_execute_dft_c2r(weighing->fft.backward, work->totals[1], work->signal);
    for (int twice = 0; twice < 2 * width; twice++) {
        const int first = overlap_start(width, margin_of(weighing->octave), twice), stop = twice - first + 1;
        if (stop <= first) continue;
        sums[twice].squared_products = work->signal[twice] / (double)weighing->fft.length;
        sums[twice].energy = overlap_energy(work->energy, width, first, stop) +
                             (stop - first) * weighing->smooth.count * ROUNDING * ROUNDING;
        sums[twice].persistence = work->persistence[stop] - work->persistence[first];
    }
}

/* How many independent samples the overlap holds: fewer for coarse texture and for slow motion. Columns without
 * features count in part, since air that faces air is a match too. */
static double independent_samples(const Sums *sums, Texture texture, double pixels, int pairs) {
    const double filled = fmin(pixels, sums->energy * sums->energy / fmax(sums->squared_products, 1e-300));
    const double lag = pairs > 1 ? fmin(1, fabs(sums->persistence) / sums->energy * pairs / (pairs - 1)) : 0;
    return sqrt(pixels * filled) / texture.sample_size * fmax(1.0 / pairs, (1 - lag * lag) / (1 + lag * lag));
}

/* From Fisher's z, the log likelihood ratio of "one octave in ten holds a match" against "none does". */
static void add_evidence(const Weighing *weighing, int row, Texture texture, int rows) {
    const int centres = 2 * weighing->width, pairs = weighing->smooth.count;
    const Sums *sums = weighing->sums + (int64_t)row * centres;
    const double expected_z = atanh(fmin(texture.expected, BEST_CORRELATION));
    for (int twice = 0; twice < centres; twice++) {
        const int columns = twice - 2 * overlap_start(weighing->width, margin_of(weighing->octave), twice) + 1;
        if (columns < 2 || sums[twice].products <= 0) continue;
        const double z = atanh(fmin(sums[twice].products / sums[twice].energy, BEST_CORRELATION));
        const double likely_z = fmin(z, expected_z), pixels = (double)columns * pairs * rows;
        const double nats = likely_z * (z - likely_z / 2) * independent_samples(&sums[twice], texture, pixels, pairs);
        weighing->curves[(int64_t)row * centres + twice] += (float)(nats + log(0.1 + 0.9 * exp(-nats)));
    }
}

static bool weigh_row(void *context, int row, int thread, Error *error) {
    (void)thread;
    const Weighing *weighing = context;
    const Fft *fft = &weighing->fft;
    const int64_t width = weighing->width;
    float *block = fft_allocate(fft, 8, error);
    double *columns = allocate(2 * (width + 1), sizeof *columns, error);
    const bool ok = block && columns;
    if (ok) {
        const Work work = {.details = {block, fft_signal(fft, block, 1)},
                           .signal = fft_signal(fft, block, 2),
                           .spectra = {fft_spectrum(fft, block, 3), fft_spectrum(fft, block, 4)},
                           .totals = {fft_spectrum(fft, block, 5), fft_spectrum(fft, block, 6)},
                           .power = fft_spectrum(fft, block, 7),
                           .energy = columns,
                           .persistence = columns + width + 1};
        for (int pair = 0; pair < weighing->smooth.count; pair++) add_pair(weighing, &work, row, pair);
        collect_sums(weighing, &work, weighing->sums + 2 * width * row);
        weighing->textures[row].expected = control_correlation(weighing, &work, row);
        weighing->textures[row].sample_size = sample_size(weighing, &work);
        add_evidence(weighing, row, weighing->textures[row], 1);
    }
    fftwf_free(block);
    free(columns);
    return ok;
}

/* Finds a match too faint for any single row. Each row enters with the same energy. */
static void weigh_rows_together(const Weighing *weighing) {
    const int rows = weighing->smooth.views->search->row_count;
    const int64_t centres = 2 * (int64_t)weighing->width;
    Sums *total = weighing->sums + rows * centres;
    Texture texture = {0};
    memset(total, 0, (size_t)centres * sizeof *total);
    for (int row = 0; row < rows; row++) {
        const Sums *sums = weighing->sums + row * centres;
        const double scale = 1 / sums[weighing->width - 1].energy;
        for (int twice = 0; twice < centres; twice++) {
            total[twice].products += scale * sums[twice].products;
            total[twice].squared_products += scale * scale * sums[twice].squared_products;
            total[twice].energy += scale * sums[twice].energy;
            total[twice].persistence += scale * sums[twice].persistence;
        }
        texture.expected += weighing->textures[row].expected / rows;
        texture.sample_size += weighing->textures[row].sample_size / rows;
    }
    add_evidence(weighing, rows, texture, rows);
}

/* To values of at most 1, which keeps their fourth powers within float's range. */
static void copy_scaled(const Pairs *pairs, float *copy) {
    const int64_t values = 2 * (int64_t)(pairs->count + pairs->controls) * pairs->views->search->width;
    for (int row = 0; row < pairs->views->search->row_count; row++) {
        const float *profiles = pairs_profile(pairs, row, 0, 0);
        float level = pairs->views->levels[row];
        for (int64_t i = 0; i < values; i++)
            if (fabsf(profiles[i]) > level) level = fabsf(profiles[i]);
        for (int64_t i = 0; level > 0 && i < values; i++) copy[row * values + i] = profiles[i] / level;
    }
}

static bool weigh_octaves(const Pairs *pairs, Weighing *weighing, Pool *pool, Error *error) {
    const int rows = pairs->views->search->row_count;
    copy_scaled(pairs, weighing->smooth.profiles);
    for (; 5 * margin_of(weighing->octave) <= weighing->width; weighing->octave++) {
        if (!pool_run(pool, rows, weigh_row, weighing, error)) return false;
        if (rows > 1) weigh_rows_together(weighing);
    }
    return true;
}

bool weigh_evidence(const Pairs *pairs, Pool *pool, float *curves, Error *error) {
    const int width = pairs->views->search->width, rows = pairs->views->search->row_count;
    Weighing weighing = {.smooth = *pairs,
                         .width = width,
                         .textures = allocate(rows, sizeof(Texture), error),
                         .sums = allocate((int64_t)(rows + 1) * 2 * width, sizeof(Sums), error),
                         .curves = curves};
    const bool ok = pairs_allocate(&weighing.smooth, error) && weighing.textures && weighing.sums &&
                    fft_create(2 * width, &weighing.fft, error) && weigh_octaves(pairs, &weighing, pool, error);
    fft_destroy(&weighing.fft);
    free(weighing.smooth.profiles);
    free(weighing.textures);
    free(weighing.sums);
    return ok;
}
