/* Correlates each pair's sides about every half column at once, in octaves of spatial frequency, over the part of the
 * detector that both cover. A correlation counts for as many independent features as it rests on. */
#include <complex.h>
#include <fftw3.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "center/axis.h"
#include "center/profile.h"

/* Sums over the pairs and the overlap, for one centre; a is one side and b the other, mirrored. */
typedef struct {
    double products, squared_products; /* of ab, and of (ab)^2 */
    double energy;                     /* of (a^2 + b^2) / 2 */
    double persistence;                /* of (a a' + b b') / 2, where a' is of the pair before */
} Sums;

typedef struct {
    const Pairs *pairs;
    int width, length, octave;
    fftwf_plan forward, backward;
    float *smooth; /* the pairs' profiles, less the finer octaves */
    Sums *sums;    /* [row + 1][2 width] */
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
    float complex *spectra[2], *totals[2];
    double *energy, *persistence; /* per column, then summed from the left */
} Work;

static void add_convolution(const Weighing *weighing, const Work *work, bool squared) {
    for (int side = 0; side < 2; side++) {
        const float *detail = work->details[side];
        for (int u = 0; u < weighing->width; u++) work->signal[u] = squared ? detail[u] * detail[u] : detail[u];
        fftwf_execute_dft_r2c(weighing->forward, work->signal, work->spectra[side]);
    }
    for (int k = 0; k <= weighing->length / 2; k++)
        work->totals[squared][k] += work->spectra[0][k] * work->spectra[1][k];
}

static void add_pair(const Weighing *weighing, const Work *work, int row, int pair) {
    const int width = weighing->width;
    for (int side = 0; side < 2; side++) {
        float *previous = work->details[side], *detail = work->signal;
        memset(detail, 0, (size_t)width * sizeof *detail);
        split_octave(weighing, weighing->smooth + (((int64_t)row * weighing->pairs->count + pair) * 2 + side) * width,
                     detail);
        for (int u = 0; u < width; u++) {
            work->energy[u + 1] += 0.5 * detail[u] * detail[u];
            work->persistence[u + 1] += 0.5 * detail[u] * previous[u];
            previous[u] = detail[u];
        }
    }
    add_convolution(weighing, work, false);
    add_convolution(weighing, work, true);
}

/* The first column of the overlap about twice / 2; its last is twice - first. */
static int overlap_start(const Weighing *weighing, int twice) {
    const int margin = margin_of(weighing->octave);
    return max_int(margin, twice - (weighing->width - 1 - margin));
}

static void collect_sums(const Weighing *weighing, const Work *work, Sums *sums) {
    const int width = weighing->width;
    for (int u = 0; u < width; u++) {
        work->energy[u + 1] += work->energy[u];
        work->persistence[u + 1] += work->persistence[u];
    }
    fftwf_execute_dft_c2r(weighing->backward, work->totals[0], work->signal);
    for (int twice = 0; twice < 2 * width; twice++)
        sums[twice] = (Sums){.products = work->signal[twice] / (double)weighing->length};
    fftwf_execute_dft_c2r(weighing->backward, work->totals[1], work->signal);
    for (int twice = 0; twice < 2 * width; twice++) {
        const int first = overlap_start(weighing, twice), stop = twice - first + 1;
        if (stop <= first) continue;
        sums[twice].squared_products = work->signal[twice] / (double)weighing->length;
        /* The added part outweighs the transform's rounding errors where the overlap is empty. */
        sums[twice].energy = work->energy[stop] - work->energy[first] + 1e-4 * work->energy[width];
        sums[twice].persistence = work->persistence[stop] - work->persistence[first];
    }
}

/* How many independent samples the overlap holds: fewer for coarse octaves, sparse edges and slow motion. */
static double independent_samples(const Weighing *weighing, const Sums *sums, double pixels) {
    const int pairs = weighing->pairs->count;
    const double filled = fmin(pixels, sums->energy * sums->energy / fmax(sums->squared_products, 1e-300));
    const double lag = pairs > 1 ? fmin(1, fabs(sums->persistence) / sums->energy * pairs / (pairs - 1)) : 0;
    return filled / fmax(1.5, 1.2 * (1 << weighing->octave)) * fmax(1.0 / pairs, (1 - lag * lag) / (1 + lag * lag));
}

/* Fisher's z, as the log likelihood ratio of "one octave in ten holds a match" against "none does". */
static void add_evidence(const Weighing *weighing, const Sums *sums, int rows, double rounding, float *curve) {
    for (int twice = 0; twice < 2 * weighing->width; twice++) {
        const int columns = twice - 2 * overlap_start(weighing, twice) + 1;
        if (columns < 2 || sums[twice].products <= 0) continue;
        const double pixels = (double)columns * weighing->pairs->count * rows;
        const double correlation = sums[twice].products / (sums[twice].energy + pixels * rounding * rounding);
        const double z = atanh(fmin(correlation, 0.999));
        const double nats = 0.5 * z * z * independent_samples(weighing, &sums[twice], pixels);
        curve[twice] += (float)(nats + log(0.1 + 0.9 * exp(-nats)));
    }
}

/* Profiles are scaled so that rounding errors are this large, which keeps fourth powers within float's range. */
static const float ROUNDING = 1e-5F;

static bool weigh_row(void *context, int row, int thread, Error *error) {
    (void)thread;
    const Weighing *weighing = context;
    const int64_t width = weighing->width, stride = round_up(weighing->length + 2, 16);
    float *block = fftwf_alloc_real((size_t)(7 * stride));
    double *columns = allocate(2 * (width + 1), sizeof *columns, error);
    const bool ok = columns && (block || FAIL(error, STATUS_FAILED, "not enough memory to find the centre"));
    if (ok) {
        memset(block, 0, (size_t)(7 * stride) * sizeof *block);
        const Work work = {.details = {block, block + stride},
                           .signal = block + 2 * stride,
                           .spectra = {(float complex *)(block + 3 * stride), (float complex *)(block + 4 * stride)},
                           .totals = {(float complex *)(block + 5 * stride), (float complex *)(block + 6 * stride)},
                           .energy = columns,
                           .persistence = columns + width + 1};
        for (int pair = 0; pair < weighing->pairs->count; pair++) add_pair(weighing, &work, row, pair);
        collect_sums(weighing, &work, weighing->sums + 2 * width * row);
        add_evidence(weighing, weighing->sums + 2 * width * row, 1, ROUNDING, weighing->curves + 2 * width * row);
    }
    fftwf_free(block);
    free(columns);
    return ok;
}

/* Finds a match too faint for any single row. Each row enters with the same energy. */
static void weigh_rows_together(const Weighing *weighing) {
    const int rows = weighing->pairs->views->search->row_count;
    const int64_t centres = 2 * (int64_t)weighing->width;
    Sums *total = weighing->sums + rows * centres;
    memset(total, 0, (size_t)centres * sizeof *total);
    for (const Sums *sums = weighing->sums; sums < total; sums += centres) {
        const double floor = (double)weighing->width * weighing->pairs->count * ROUNDING * ROUNDING;
        const double scale = 1 / (sums[weighing->width - 1].energy + floor);
        for (int twice = 0; twice < centres; twice++) {
            total[twice].products += scale * sums[twice].products;
            total[twice].squared_products += scale * scale * sums[twice].squared_products;
            total[twice].energy += scale * (sums[twice].energy + floor);
            total[twice].persistence += scale * sums[twice].persistence;
        }
    }
    add_evidence(weighing, total, rows, 0, weighing->curves + rows * centres);
}

static void copy_scaled(const Pairs *pairs, float *copy) {
    const int64_t values = 2 * (int64_t)pairs->count * pairs->views->search->width;
    for (int row = 0; row < pairs->views->search->row_count; row++) {
        const float *profiles = pairs_profile(pairs, row, 0, 0);
        double rounding = pairs->views->rounding[row];
        for (int64_t i = 0; i < values; i++)
            if (fabsf(profiles[i]) * ROUNDING > rounding) rounding = fabsf(profiles[i]) * ROUNDING;
        const double scale = rounding > 0 ? ROUNDING / rounding : 0;
        for (int64_t i = 0; i < values; i++) copy[row * values + i] = (float)(scale * profiles[i]);
    }
}

static bool weigh_octaves(Weighing *weighing, Pool *pool, Error *error) {
    const int rows = weighing->pairs->views->search->row_count;
    copy_scaled(weighing->pairs, weighing->smooth);
    for (; weighing->octave == 0 || 5 * margin_of(weighing->octave) <= weighing->width; weighing->octave++) {
        if (!pool_run(pool, rows, weigh_row, weighing, error)) return false;
        if (rows > 1) weigh_rows_together(weighing);
    }
    return true;
}

bool weigh_evidence(const Pairs *pairs, Pool *pool, float *curves, Error *error) {
    const int64_t width = pairs->views->search->width, rows = pairs->views->search->row_count;
    const int length = fast_fft_length(2 * (int)width);
    Weighing weighing = {.pairs = pairs,
                         .width = (int)width,
                         .length = length,
                         .smooth = allocate(rows * pairs->count * 2 * width, sizeof(float), error),
                         .sums = allocate((rows + 1) * 2 * width, sizeof(Sums), error),
                         .curves = curves};
    float *signal = fftwf_alloc_real((size_t)length);
    float complex *spectrum = fftwf_alloc_complex((size_t)length / 2 + 1);
    weighing.forward = fftwf_plan_dft_r2c_1d(length, signal, spectrum, FFTW_ESTIMATE);
    weighing.backward = fftwf_plan_dft_c2r_1d(length, spectrum, signal, FFTW_ESTIMATE);
    const bool ok = weighing.smooth && weighing.sums && weigh_octaves(&weighing, pool, error);
    fftwf_destroy_plan(weighing.forward);
    fftwf_destroy_plan(weighing.backward);
    fftwf_free(signal);
    fftwf_free(spectrum);
    free(weighing.smooth);
    free(weighing.sums);
    return ok;
}
