/* A half turn and its mirror image make a full turn, with no jump at the seam if the centre is right. Coarse features
 * change slowly with the angle and fine ones fast, so each band of spatial frequency gets its own extrapolation: the
 * one that best bridges control seams, gaps of the same size cut into the middle of the scan. */
#include <fftw3.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/center/jump.h"
#include "analysis/center/pairs.h"

enum { SEAMS = 1 + MAX_CONTROLS }; /* the true one first */

typedef struct {
    Pairs *pairs;
    int bins;
    Seam seams[SEAMS];
    JumpFit fits[SEAMS][JUMP_FITS];
    fftwf_plan forward, backward; /* cosine transforms, which need no padding */
} Bridge;

static Seam seam_between(const Direction *order, int below, int above, double turn) {
    const double middle = (order[below].angle + order[above].angle + turn) / 2;
    return (Seam){{below, above}, {middle, middle - turn}};
}

/* Sets the seams and the bins, and returns the number of controls. */
static int place_seams(const Views *views, Bridge *bridge) {
    const Direction *order = views->order;
    const int count = views->search->views;
    int last = 0;
    while (last + 1 < count && order[last + 1].angle <= M_PI + 1e-6) last++;
    if (last < 7) return 0;
    bridge->bins = 2;
    while (bridge->bins < JUMP_BINS && jump_bin_start(bridge->bins + 1) <= max_int(4, last / 5) &&
           jump_bin_start(bridge->bins + 1) <= last / 3)
        bridge->bins++;
    bridge->seams[0] = seam_between(order, last, 0, M_PI);
    const int side = jump_bin_start(bridge->bins);
    const int skip = max_int(1, (int)lround((M_PI - order[last].angle) / fmax(order[last].angle / last, 1e-9)));
    const int places = count - 2 * side - skip + 2, controls = clamp_int(places, 0, MAX_CONTROLS);
    for (int control = 0; control < controls; control++) {
        const int below = side - 1 + control * (places - 1) / max_int(1, controls - 1);
        bridge->seams[1 + control] = seam_between(order, below, below + skip, 0);
    }
    return controls;
}

static float *bin_spectrum(const Bridge *bridge, float *spectra, int seam, int side, int bin) {
    return spectra + (int64_t)((seam * 2 + side) * bridge->bins + bin) * bridge->pairs->views->search->width;
}

static void transform_bins(const Bridge *bridge, int row, int seam, float *scratch, float *spectra) {
    for (int side = 0; side < 2; side++)
        for (int bin = 0; bin < bridge->bins; bin++) {
            float *spectrum = bin_spectrum(bridge, spectra, seam, side, bin);
            const int first = jump_bin_start(bin), stop = jump_bin_start(bin + 1);
            for (int places = first; places < stop; places++)
                views_add(bridge->pairs->views, row, seam_position(&bridge->seams[seam], side, places),
                          1 / (float)(stop - first), scratch, spectrum);
            fftwf_execute_r2r(bridge->forward, spectrum, spectrum);
        }
}

typedef struct {
    int row, first, stop;
} Band;

/* Leaves the band of both extrapolated sides in the seam's pair. */
static void extrapolate(const Bridge *bridge, float *spectra, Band band, int seam, int fit_index) {
    const JumpFit *fit = &bridge->fits[seam][fit_index];
    for (int side = 0; side < 2; side++) {
        float *sum = pairs_profile(bridge->pairs, band.row, seam, side);
        memset(sum + band.first, 0, (size_t)(band.stop - band.first) * sizeof *sum);
        for (int bin = 0; bin < fit->bins; bin++) {
            const float *spectrum = bin_spectrum(bridge, spectra, seam, side, bin), weight = fit->weights[side][bin];
            for (int k = band.first; k < band.stop; k++) sum[k] += weight * spectrum[k];
        }
    }
}

/* The controls' jump over their signal, in power. Uneven angles can make the true seam noisier than the controls. */
static double mismatch(const Bridge *bridge, float *spectra, Band band, int fit) {
    const Pairs *pairs = bridge->pairs;
    double jump = 0, signal = 0, noise_gain = 0;
    for (int seam = 0; seam <= pairs->controls; seam++)
        if (!bridge->fits[seam][fit].bins) return INFINITY;
    for (int seam = 1; seam <= pairs->controls; seam++) {
        extrapolate(bridge, spectra, band, seam, fit);
        const float *a = pairs_profile(pairs, band.row, seam, 0), *b = pairs_profile(pairs, band.row, seam, 1);
        for (int k = band.first; k < band.stop; k++) {
            const double difference = a[k] - b[k], sum = a[k] + b[k];
            jump += difference * difference;
            signal += sum * sum;
        }
        noise_gain += bridge->fits[seam][fit].noise_gain / pairs->controls;
    }
    return signal > 0 ? jump / signal * fmax(1, bridge->fits[0][fit].noise_gain / noise_gain) : INFINITY;
}

static void bridge_band(const Bridge *bridge, float *spectra, Band band) {
    int best = 0; /* an undetermined fit, which leaves the band empty */
    double least = INFINITY;
    for (int fit = 0; fit < JUMP_FITS; fit++) {
        /* Where no fit finds a signal, the one that lets least noise into the neighbouring bands wins. */
        const double ratio = mismatch(bridge, spectra, band, fit), gain = bridge->fits[0][fit].noise_gain;
        const double cost = isfinite(ratio) && ratio > 0.6 ? 1 + gain : ratio;
        if (cost >= least) continue;
        least = cost;
        best = fit;
    }
    for (int seam = 0; seam <= bridge->pairs->controls; seam++) extrapolate(bridge, spectra, band, seam, best);
}

static bool bridge_row(void *context, int row, int thread, Error *error) {
    (void)thread;
    const Bridge *bridge = context;
    const Pairs *pairs = bridge->pairs;
    const int width = pairs->views->search->width, seams = 1 + pairs->controls;
    float *scratch = allocate((2 + 2 * (int64_t)seams * bridge->bins) * width, sizeof *scratch, error);
    if (!scratch) return false;
    float *spectra = scratch + 2 * (int64_t)width;
    for (int seam = 0; seam < seams; seam++) transform_bins(bridge, row, seam, scratch, spectra);
    for (Band band = {row, 1, 1}; band.first < width; band.first = band.stop) {
        band.stop = min_int(width, band.first + max_int(4, band.first / 2));
        bridge_band(bridge, spectra, band);
    }
    for (int i = 0; i < 2 * seams; i++) {
        float *profile = pairs_profile(pairs, row, i / 2, i % 2);
        fftwf_execute_r2r(bridge->backward, profile, profile);
        for (int u = 0; u < width; u++) profile[u] /= (float)(2 * width);
    }
    free(scratch);
    return true;
}

static bool build(Bridge *bridge, Pool *pool, Error *error) {
    const Pairs *pairs = bridge->pairs;
    const CenterSearch *search = pairs->views->search;
    for (int seam = 0; seam <= pairs->controls; seam++)
        for (int fit = 0; fit < JUMP_FITS; fit++)
            bridge->fits[seam][fit] = jump_fit(pairs->views->order, &bridge->seams[seam], bridge->bins, fit);
    const unsigned flags = FFTW_ESTIMATE | FFTW_UNALIGNED;
    bridge->forward = fftwf_plan_r2r_1d(search->width, pairs->profiles, pairs->profiles, FFTW_REDFT10, flags);
    bridge->backward = fftwf_plan_r2r_1d(search->width, pairs->profiles, pairs->profiles, FFTW_REDFT01, flags);
    const bool ok = pool_run(pool, search->row_count, bridge_row, bridge, error);
    fftwf_destroy_plan(bridge->forward);
    fftwf_destroy_plan(bridge->backward);
    return ok;
}

bool pairs_from_seam(const Views *views, Pool *pool, Pairs *pairs, Error *error) {
    *pairs = (Pairs){.views = views};
    Bridge *bridge = allocate(1, sizeof *bridge, error);
    if (!bridge) return false;
    bridge->pairs = pairs;
    pairs->controls = place_seams(views, bridge);
    pairs->count = pairs->controls > 0;
    const bool ok = pairs->count == 0 || (pairs_allocate(pairs, error) && build(bridge, pool, error));
    free(bridge);
    return ok;
}

void pairs_subtract_mean_view(Pairs *pairs) {
    const Views *views = pairs->views;
    const int64_t width = views->search->width;
    for (int row = 0; row < views->search->row_count; row++)
        for (int i = 0; i < 2 * (pairs->count + pairs->controls); i++) {
            float *profile = pairs_profile(pairs, row, i / 2, i % 2);
            for (int u = 0; u < width; u++)
                profile[u] -= views->means[row * width + u] - views->stripes[row * width + u];
        }
}
