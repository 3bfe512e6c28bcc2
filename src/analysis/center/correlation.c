#include "analysis/center/correlation.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/center/fft.h"
#include "analysis/center/thresholds.h"

static const double BEST_CORRELATION = 0.999; /* keeps Fisher's z finite */

/* With a for one filtered side and b for the other, mirrored, these are summed over the pairs: by twice the centre, the
 * overlap's ab and (ab)^2; by lag, the autocorrelation of both. */
enum { PRODUCTS, SQUARED_PRODUCTS, AUTOCORRELATION, CONVOLUTIONS };

/* One row's work. */
typedef struct {
    const Pairs *pairs;
    const Fft *fft;
    int row, width;
    double gain; /* brings the values to at most 1, which keeps their fourth powers within float's range */
    float *sides[2], *signal;
    float complex *spectra[2];
    float *convolutions[CONVOLUTIONS]; /* first their spectra, then their values times the FFT's length */
    double *energy;                    /* summed from the left: (a^2 + b^2) / 2 */
    double *persistence;               /* likewise (a a' + b b') / 2, where a' is of the pair before */
    double *integral;                  /* scratch for the filters */
} Work;

/* Leaves a filtered side in `signal`, but for `margin` columns at each end. */
typedef void (*ProfileFilter)(const Work *work, const float *profile, int side, int margin);

/* The mean of the `margin` columns to the right, less that of those to the left. A mirror flips its sign, so unlike a
 * band-pass it tells the way into a sample from the way out. */
static void gradient(const Work *work, const float *profile, int side, int margin) {
    double *sums = work->integral;
    const double factor = (side ? -work->gain : work->gain) / margin;
    for (int u = 0; u < work->width; u++) sums[u + 1] = sums[u] + profile[u];
    for (int u = margin; u < work->width - margin; u++)
        work->signal[u] = (float)(factor * (sums[u + margin + 1] - sums[u + 1] - sums[u] + sums[u - margin]));
}

/* One octave of the undecimated wavelet transform with (1, 2, 1) / 4: the fourth difference of the second integral. */
static void band_pass(const Work *work, const float *profile, int side, int margin) {
    (void)side;
    const int step = (margin + 1) / 2;
    const double factor = -work->gain / (4.0 * step * step);
    double *sums = work->integral + 1, first_integral = 0;
    sums[0] = 0;
    for (int u = 0; u < work->width; u++) sums[u + 1] = sums[u] + (first_integral += profile[u]);
    for (int u = margin; u < work->width - margin; u++) {
        const double outer = sums[u - 2 * step] + sums[u + 2 * step], inner = sums[u - step] + sums[u + step];
        work->signal[u] = (float)(factor * (outer - 4 * inner + 6 * sums[u]));
    }
}

static void filter_side(const Work *work, ProfileFilter filter, int margin, int pair, int side) {
    float *previous = work->sides[side], *signal = work->signal;
    memset(signal, 0, (size_t)work->fft->length * sizeof *signal);
    filter(work, pairs_profile(work->pairs, work->row, pair, side), side, margin);
    for (int u = 0; u < work->width; u++) {
        work->energy[u + 1] += 0.5 * signal[u] * signal[u];
        work->persistence[u + 1] += pair > 0 ? 0.5 * signal[u] * previous[u] : 0;
        previous[u] = signal[u];
    }
}

/* Correlating with a mirror image is convolving. `kind` is PRODUCTS or SQUARED_PRODUCTS. */
static void convolve_sides(const Work *work, int kind) {
    for (int side = 0; side < 2; side++) {
        const float *values = work->sides[side];
        for (int u = 0; u < work->width; u++) work->signal[u] = kind == PRODUCTS ? values[u] : values[u] * values[u];
        fftwf_execute_dft_r2c(work->fft->forward, work->signal, work->spectra[side]);
    }
    const float complex *a = work->spectra[0], *b = work->spectra[1];
    float complex *total = (float complex *)work->convolutions[kind];
    float complex *power = (float complex *)work->convolutions[AUTOCORRELATION];
    for (int k = 0; k <= work->fft->length / 2; k++) {
        total[k] += a[k] * b[k];
        if (kind == PRODUCTS) power[k] += a[k] * conjf(a[k]) + b[k] * conjf(b[k]);
    }
}

static void sum_pairs(const Work *work, ProfileFilter filter, int margin, bool with_squares) {
    const size_t bytes = (size_t)(work->fft->length + 2) * sizeof(float);
    for (int u = 0; u <= work->width; u++) work->energy[u] = work->persistence[u] = 0;
    for (int kind = 0; kind < CONVOLUTIONS; kind++) memset(work->convolutions[kind], 0, bytes);
    for (int pair = 0; pair < work->pairs->count; pair++) {
        for (int side = 0; side < 2; side++) filter_side(work, filter, margin, pair, side);
        convolve_sides(work, PRODUCTS);
        if (with_squares) convolve_sides(work, SQUARED_PRODUCTS);
    }
    for (int kind = 0; kind < CONVOLUTIONS; kind++) {
        memcpy(work->spectra[0], work->convolutions[kind], bytes);
        fftwf_execute_dft_c2r(work->fft->backward, work->spectra[0], work->convolutions[kind]);
    }
    for (int u = 0; u < work->width; u++) {
        work->energy[u + 1] += work->energy[u];
        work->persistence[u + 1] += work->persistence[u];
    }
}

typedef struct {
    int first, stop;
    double pixels, energy, correlation; /* all 0 if it is empty */
} Overlap;

/* What is added to the energy outweighs the rounding of the transforms and of the data, where the overlap is blank. */
static Overlap overlap_at(const Work *work, int margin, int twice) {
    const int first = views_overlap_start(work->pairs->views, margin, twice), stop = twice - first + 1;
    if (stop - first < 2) return (Overlap){0};
    const double pixels = (double)(stop - first) * work->pairs->count;
    const double energy =
        work->energy[stop] - work->energy[first] + 1e-4 * work->energy[work->width] + pixels * ROUNDING * ROUNDING;
    return (Overlap){first, stop, pixels, energy, work->convolutions[PRODUCTS][twice] / (energy * work->fft->length)};
}

/* A shorter overlap takes a finer gradient: each one serves those of at least eight times its margin. */
static void outline_curve(const Work *work, float *curve) {
    for (int margin = max_int(1, work->width / 48), done = work->width + 1; done > 0; margin = max_int(1, margin / 3)) {
        const int least = margin > 1 ? 8 * margin : 0;
        sum_pairs(work, gradient, margin, false);
        for (int twice = 0; twice < 2 * work->width; twice++) {
            const int columns = min_int(twice, 2 * work->width - 2 - twice) + 1;
            if (columns >= least && columns < done) curve[twice] = (float)overlap_at(work, margin, twice).correlation;
        }
        done = least;
    }
}

/* By Bartlett's formula, the sum of the squared autocorrelation. Where that exceeds white noise's, as behind a blurring
 * detector, the octave only repeats a coarser one, and is discounted again by the same factor. */
static double columns_per_sample(const Work *work, int margin) {
    const float *by_lag = work->convolutions[AUTOCORRELATION];
    const double white = fmax(1.9, 0.7 * (margin + 1));
    double columns = 1;
    for (int lag = 1; by_lag[0] > 0 && lag < min_int(work->width, 6 + 2 * margin); lag++)
        columns += 2 * pow(by_lag[lag] / by_lag[0], 2);
    return columns > white ? columns * columns / white : white;
}

/* How many of an overlap's pixels count: fewer if each pair resembles the one before. Columns without features count in
 * part, since air that faces air is a match too. */
static double effective_pixels(const Work *work, Overlap overlap, int twice) {
    const int pairs = work->pairs->count;
    const double squares = fmax(work->convolutions[SQUARED_PRODUCTS][twice] / (double)work->fft->length, 1e-300);
    const double with_features = fmin(overlap.pixels, overlap.energy * overlap.energy / squares);
    const double persistence = fabs(work->persistence[overlap.stop] - work->persistence[overlap.first]);
    const double r = fmin(1, persistence / overlap.energy * pairs / max_int(1, pairs - 1));
    return sqrt(overlap.pixels * with_features) * fmax(1.0 / pairs, (1 - r * r) / (1 + r * r));
}

/* Fisher's z of n samples gives a log likelihood ratio of n z^2 / 2. One octave in ten is expected to hold a match. */
static void likelihood_curve(const Work *work, float *curve) {
    for (int margin = 1; 5 * margin <= work->width; margin = 2 * margin + 1) {
        sum_pairs(work, band_pass, margin, true);
        const double spacing = columns_per_sample(work, margin);
        for (int twice = 0; twice < 2 * work->width; twice++) {
            const Overlap overlap = overlap_at(work, margin, twice);
            if (overlap.correlation <= 0) continue;
            const double z = atanh(fmin(overlap.correlation, BEST_CORRELATION));
            const double ratio = z * z / 2 * effective_pixels(work, overlap, twice) / spacing;
            curve[twice] += (float)(ratio + log(0.1 + 0.9 * exp(-ratio)));
        }
    }
}

static double gain_of(const Pairs *pairs, int row) {
    const float *profiles = pairs_profile(pairs, row, 0, 0);
    float level = pairs->views->summaries[row].level;
    for (int i = 0; i < 2 * pairs->count * pairs->views->width; i++) level = max_float(level, fabsf(profiles[i]));
    return level > 0 ? 1.0 / level : 0;
}

typedef struct {
    const Pairs *pairs;
    void (*make_curve)(const Work *work, float *curve);
    Fft fft;
    float *curves;
} CorrelationJob;

static bool correlate_row(void *context, int row, int thread, Error *error) {
    (void)thread;
    const CorrelationJob *job = context;
    const Fft *fft = &job->fft;
    const int64_t width = job->pairs->views->width;
    float *block = fft_allocate(fft, 8, error);
    double *sums = allocate(3 * (width + 2), sizeof *sums, error);
    const bool ok = block && sums;
    if (ok) {
        const Work work = {
            .pairs = job->pairs,
            .fft = fft,
            .row = row,
            .width = (int)width,
            .gain = gain_of(job->pairs, row),
            .sides = {block, fft_signal(fft, block, 1)},
            .signal = fft_signal(fft, block, 2),
            .spectra = {fft_spectrum(fft, block, 3), fft_spectrum(fft, block, 4)},
            .convolutions = {fft_signal(fft, block, 5), fft_signal(fft, block, 6), fft_signal(fft, block, 7)},
            .energy = sums,
            .persistence = sums + width + 2,
            .integral = sums + 2 * (width + 2)};
        job->make_curve(&work, job->curves + 2 * width * row);
    }
    fftwf_free(block);
    free(sums);
    return ok;
}

static float *correlate(CorrelationJob job, Pool *pool, Error *error) {
    const Views *views = job.pairs->views;
    job.curves = allocate(2 * (int64_t)views->width * views->row_count, sizeof *job.curves, error);
    const bool ok = job.curves && fft_create(2 * views->width, &job.fft, error) &&
                    pool_run(pool, views->row_count, correlate_row, &job, error);
    fft_destroy(&job.fft);
    if (!ok) free(job.curves);
    return ok ? job.curves : NULL;
}

float *correlate_outlines(const Pairs *pairs, Pool *pool, Error *error) {
    return correlate((CorrelationJob){.pairs = pairs, .make_curve = outline_curve}, pool, error);
}

float *correlate_details(const Pairs *pairs, Pool *pool, Error *error) {
    return correlate((CorrelationJob){.pairs = pairs, .make_curve = likelihood_curve}, pool, error);
}
