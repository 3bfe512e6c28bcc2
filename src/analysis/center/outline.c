/* Correlates the smoothed slopes of each pair's sides about every half column. Unlike the octaves of evidence.c,
 * slopes tell the way into a sample from the way out, so an edge cannot pass for its own mirror image. */
#include <stdlib.h>

#include "analysis/center/axis.h"
#include "analysis/center/fft.h"

typedef struct {
    const Pairs *pairs;
    int width, reach; /* a slope compares the `reach` columns on either side */
    int served;       /* overlaps of this many columns and more are done */
    Fft fft;
    double *products, *energies; /* [row][2 width]: sums over the overlap */
} Tracing;

/* `sums` is scratch space for width + 1 values. */
static void find_slopes(const Tracing *tracing, const float *profile, double scale, double *sums, float *slopes) {
    const int reach = tracing->reach;
    for (int u = 0; u < tracing->width; u++) sums[u + 1] = sums[u] + profile[u];
    for (int u = reach; u < tracing->width - reach; u++)
        slopes[u] = (float)(scale * (sums[u + reach + 1] - sums[u + 1] - sums[u] + sums[u - reach]) / reach);
}

/* The transforms see the row at a level of 1, which keeps their products within float's range. */
static void trace_pairs(const Tracing *tracing, int row, float *block, double *columns) {
    const Fft *fft = &tracing->fft;
    const int width = tracing->width;
    const double level = tracing->pairs->views->levels[row], scale = level > 0 ? 1 / level : 0;
    double *energy = columns + width + 1;
    for (int pair = 0; pair < tracing->pairs->count; pair++) {
        for (int side = 0; side < 2; side++) {
            find_slopes(tracing, pairs_profile(tracing->pairs, row, pair, side), side ? -scale : scale, columns, block);
            fftwf_execute_dft_r2c(fft->forward, block, fft_spectrum(fft, block, 1 + side));
            for (int u = 0; u < width; u++) energy[u + 1] += 0.5 * block[u] * block[u];
        }
        fft_add_product(fft, fft_spectrum(fft, block, 1), fft_spectrum(fft, block, 2), fft_spectrum(fft, block, 3));
    }
    fftwf_execute_dft_c2r(fft->backward, fft_spectrum(fft, block, 3), block);
    for (int u = 0; u < width; u++) energy[u + 1] += energy[u];
    for (int twice = 0; twice < 2 * width; twice++) {
        const int first = overlap_start(width, tracing->reach, twice), stop = twice - first + 1;
        const int64_t index = 2 * (int64_t)width * row + twice;
        tracing->products[index] = level * level * block[twice] / fft->length;
        tracing->energies[index] = stop > first ? level * level * overlap_energy(energy, width, first, stop) : 0;
    }
}

static bool trace_row(void *context, int row, int thread, Error *error) {
    (void)thread;
    const Tracing *tracing = context;
    float *block = fft_allocate(&tracing->fft, 4, error);
    double *columns = allocate(2 * ((int64_t)tracing->width + 1), sizeof *columns, error);
    const bool ok = block && columns;
    if (ok) trace_pairs(tracing, row, block, columns);
    fftwf_free(block);
    free(columns);
    return ok;
}

static int least_overlap(const Tracing *tracing) {
    return tracing->reach > 1 ? 8 * tracing->reach : 0;
}

static void divide(const Tracing *tracing, float *curves) {
    const int64_t centres = 2 * (int64_t)tracing->width, rows = tracing->pairs->views->search->row_count;
    for (int64_t twice = 0; twice < centres; twice++) {
        const int64_t overlap = min_int64(twice, centres - 2 - twice) + 1;
        if (overlap >= tracing->served || overlap < least_overlap(tracing)) continue;
        double products = 0, energy = 0;
        for (int64_t i = twice; i < rows * centres; i += centres) {
            if (!(tracing->energies[i] > 0)) continue;
            curves[i] = (float)(tracing->products[i] / tracing->energies[i]);
            products += tracing->products[i];
            energy += tracing->energies[i];
        }
        if (energy > 0) curves[rows * centres + twice] = (float)(products / energy);
    }
}

/* A shorter overlap takes a shorter reach. */
static bool trace_at_each_reach(Tracing *tracing, Pool *pool, float *curves, Error *error) {
    const int rows = tracing->pairs->views->search->row_count;
    for (; tracing->served > 0; tracing->reach = max_int(1, tracing->reach / 3)) {
        if (!pool_run(pool, rows, trace_row, tracing, error)) return false;
        divide(tracing, curves);
        tracing->served = least_overlap(tracing);
    }
    return true;
}

bool correlate_outlines(const Pairs *pairs, Pool *pool, float *curves, Error *error) {
    const CenterSearch *search = pairs->views->search;
    const int64_t values = 2 * (int64_t)search->width * search->row_count;
    Tracing tracing = {.pairs = pairs,
                       .width = search->width,
                       .reach = max_int(1, search->width / 48),
                       .served = search->width + 1,
                       .products = allocate(values, sizeof(double), error),
                       .energies = allocate(values, sizeof(double), error)};
    const bool ok = tracing.products && tracing.energies && fft_create(2 * search->width, &tracing.fft, error) &&
                    trace_at_each_reach(&tracing, pool, curves, error);
    fft_destroy(&tracing.fft);
    free(tracing.products);
    free(tracing.energies);
    return ok;
}
