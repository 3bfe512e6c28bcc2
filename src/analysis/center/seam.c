/* Coarse features change slowly with the angle and fine ones fast, so each band of spatial frequency gets its own
 * extrapolation. It is the one that does best on the controls: gaps of the seam's size, cut into the middle of the
 * scan, whose two sides should come out equal. */
#include "analysis/center/seam.h"

#include <fftw3.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/center/extrapolation.h"

enum { SEAMS = 1 + MAX_CONTROLS };   /* the true one first */
static const double NO_SIGNAL = 0.6; /* a mismatch() above this is that of noise, which gives 1 */

typedef struct {
    Pairs *pairs;
    int bins;
    Seam seams[SEAMS];
    Extrapolation fits[SEAMS][SEAM_FITS];
    fftwf_plan forward, backward; /* cosine transforms, which need no padding */
} SeamJob;

static Seam seam_between(const Direction *order, int below, int above, double turn) {
    const double middle = (order[below].angle + order[above].angle + turn) / 2;
    return (Seam){{below, above}, {middle, middle - turn}};
}

/* Sets the seams and the bins, and returns the number of controls. */
static int place_seams(const Views *views, SeamJob *job) {
    const Direction *order = views->order;
    const int count = views->count;
    int last = 0;
    while (last + 1 < count && order[last + 1].angle <= M_PI + 1e-6) last++;
    if (last < 7) return 0;
    job->bins = 2;
    while (job->bins < SEAM_BINS && seam_bin_start(job->bins + 1) <= max_int(4, last / 5) &&
           seam_bin_start(job->bins + 1) <= last / 3)
        job->bins++;
    job->seams[0] = seam_between(order, last, 0, M_PI);
    const int side = seam_bin_start(job->bins);
    const int skip = max_int(1, (int)lround((M_PI - order[last].angle) / fmax(order[last].angle / last, 1e-9)));
    const int places = count - 2 * side - skip + 2, controls = clamp_int(places, 0, MAX_CONTROLS);
    for (int control = 0; control < controls; control++) {
        const int below = side - 1 + control * (places - 1) / max_int(1, controls - 1);
        job->seams[1 + control] = seam_between(order, below, below + skip, 0);
    }
    return controls;
}

static float *bin_spectrum(const SeamJob *job, float *spectra, int seam, int side, int bin) {
    return spectra + (int64_t)((seam * 2 + side) * job->bins + bin) * job->pairs->views->width;
}

static void transform_bins(const SeamJob *job, int row, int seam, float *scratch, float *spectra) {
    for (int side = 0; side < 2; side++)
        for (int bin = 0; bin < job->bins; bin++) {
            float *spectrum = bin_spectrum(job, spectra, seam, side, bin);
            const int first = seam_bin_start(bin), stop = seam_bin_start(bin + 1);
            for (int places = first; places < stop; places++)
                views_add(job->pairs->views, row, seam_position(&job->seams[seam], side, places),
                          1 / (float)(stop - first), scratch, spectrum);
            fftwf_execute_r2r(job->forward, spectrum, spectrum);
        }
}

typedef struct {
    int row, first, stop;
} Band;

/* Leaves the band of both extrapolated sides in the seam's pair. */
static void extrapolate(const SeamJob *job, float *spectra, Band band, int seam, int fit_index) {
    const Extrapolation *fit = &job->fits[seam][fit_index];
    for (int side = 0; side < 2; side++) {
        float *sum = pairs_profile(job->pairs, band.row, seam, side);
        memset(sum + band.first, 0, (size_t)(band.stop - band.first) * sizeof *sum);
        for (int bin = 0; bin < fit->bins; bin++) {
            const float *spectrum = bin_spectrum(job, spectra, seam, side, bin), weight = fit->weights[side][bin];
            for (int k = band.first; k < band.stop; k++) sum[k] += weight * spectrum[k];
        }
    }
}

/* The power of the controls' difference over that of their sum. */
static double mismatch(const SeamJob *job, float *spectra, Band band, int fit) {
    const Pairs *pairs = job->pairs;
    double differences = 0, sums = 0;
    for (int seam = 0; seam <= pairs->controls; seam++)
        if (!job->fits[seam][fit].bins) return INFINITY;
    for (int seam = 1; seam <= pairs->controls; seam++) {
        extrapolate(job, spectra, band, seam, fit);
        const float *a = pairs_profile(pairs, band.row, seam, 0), *b = pairs_profile(pairs, band.row, seam, 1);
        for (int k = band.first; k < band.stop; k++) {
            const double difference = a[k] - b[k], sum = a[k] + b[k];
            differences += difference * difference;
            sums += sum * sum;
        }
    }
    return sums > 0 ? differences / sums : INFINITY;
}

static void extrapolate_band(const SeamJob *job, float *spectra, Band band) {
    int best = 0; /* an undetermined fit, which leaves the band empty */
    double least = INFINITY;
    for (int fit = 0; fit < SEAM_FITS; fit++) {
        /* Where no fit finds a signal, the one that lets least noise into the neighbouring bands wins. */
        const double ratio = mismatch(job, spectra, band, fit), gain = job->fits[0][fit].noise_gain;
        const double cost = isfinite(ratio) && ratio > NO_SIGNAL ? 1 + gain : ratio;
        if (cost >= least) continue;
        least = cost;
        best = fit;
    }
    for (int seam = 0; seam <= job->pairs->controls; seam++) extrapolate(job, spectra, band, seam, best);
}

static bool extrapolate_row(void *context, int row, int thread, Error *error) {
    (void)thread;
    const SeamJob *job = context;
    const Pairs *pairs = job->pairs;
    const int width = pairs->views->width, seams = 1 + pairs->controls;
    float *scratch = allocate((2 + 2 * (int64_t)seams * job->bins) * width, sizeof *scratch, error);
    if (!scratch) return false;
    float *spectra = scratch + 2 * (int64_t)width;
    for (int seam = 0; seam < seams; seam++) transform_bins(job, row, seam, scratch, spectra);
    for (Band band = {row, 1, 1}; band.first < width; band.first = band.stop) {
        band.stop = min_int(width, band.first + max_int(4, band.first / 2));
        extrapolate_band(job, spectra, band);
    }
    for (int i = 0; i < 2 * seams; i++) {
        float *profile = pairs_profile(pairs, row, i / 2, i % 2);
        fftwf_execute_r2r(job->backward, profile, profile);
        for (int u = 0; u < width; u++) profile[u] /= (float)(2 * width);
    }
    free(scratch);
    return true;
}

static bool extrapolate_rows(SeamJob *job, Pool *pool, Error *error) {
    const Pairs *pairs = job->pairs;
    const Views *views = pairs->views;
    for (int seam = 0; seam <= pairs->controls; seam++)
        for (int fit = 0; fit < SEAM_FITS; fit++)
            job->fits[seam][fit] = fit_extrapolation(pairs->views->order, &job->seams[seam], job->bins, fit);
    const unsigned flags = FFTW_ESTIMATE | FFTW_UNALIGNED;
    job->forward = fftwf_plan_r2r_1d(views->width, pairs->profiles, pairs->profiles, FFTW_REDFT10, flags);
    job->backward = fftwf_plan_r2r_1d(views->width, pairs->profiles, pairs->profiles, FFTW_REDFT01, flags);
    const bool ok = pool_run(pool, views->row_count, extrapolate_row, job, error);
    fftwf_destroy_plan(job->forward);
    fftwf_destroy_plan(job->backward);
    return ok;
}

bool pairs_from_seam(Pairs *pairs, Pool *pool, Error *error) {
    SeamJob *job = allocate(1, sizeof *job, error);
    if (!job) return false;
    job->pairs = pairs;
    const int controls = place_seams(pairs->views, job);
    const bool ok =
        pairs_allocate(pairs, controls > 0, controls, error) && (controls == 0 || extrapolate_rows(job, pool, error));
    free(job);
    return ok;
}
