/* Coarse features change slowly with the angle and fine ones fast, so each band of spatial frequency gets its own
 * extrapolation. It is the one that does best on the controls: gaps of the seam's size, cut into the middle of the
 * scan, whose two sides should come out equal. */
#include "analysis/center/seam.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/center/cosine.h"
#include "analysis/center/extrapolation.h"
#include "analysis/center/profile.h"
#include "analysis/lanes.h"

enum { SEAMS = 1 + MAX_CONTROLS };   /* the true one first */
enum { MOST_BANDS = 64 };            /* each ends 1.5 times as high as it starts */
static const double NO_SIGNAL = 0.6; /* a mismatch() above this is that of noise, which gives 1 */

typedef struct {
    Pairs *pairs;
    int bins;
    Seam seams[SEAMS];
    Extrapolation fits[SEAMS][SEAM_FITS];
    Cosine cosine;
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

/* One row's work. */
typedef struct {
    const SeamJob *job;
    int row, width;
    float *spectra;             /* of each bin on each side of each seam */
    float *scratch;             /* for three views, or a transform */
    double *differences, *sums; /* by frequency: the power of the controls' difference, and of their sum */
} Work;

static float *bin_spectrum(const Work *work, int seam, int side, int bin) {
    return work->spectra + (int64_t)((seam * 2 + side) * work->job->bins + bin) * lanes_pitch(work->width);
}

/* -1 if the view is not on that side of the seam, or too far from it. */
static int bin_of(const SeamJob *job, int seam, int side, int position) {
    const int places = (side ? 1 : -1) * (position - job->seams[seam].nearest[side]);
    if (places < 0 || places >= seam_bin_start(job->bins)) return -1;
    int bin = SEAM_BINS - 1;
    while (bin > 0 && seam_bin_start(bin) > places) bin--;
    return bin;
}

/* The seams share views, and each is cleaned only once. */
static void add_to_bins(const Work *work, int position) {
    const Pairs *pairs = work->job->pairs;
    float *view = NULL;
    for (int i = 0; i < 2 * (1 + pairs->controls); i++) {
        const int bin = bin_of(work->job, i / 2, i % 2, position);
        if (bin < 0) continue;
        if (!view) {
            view = memset(work->scratch, 0, (size_t)work->width * sizeof *view);
            views_add(pairs->views, work->row, position, 1, view + work->width, view);
        }
        profile_add_shifted(view, work->width, 0, 1 / (float)(seam_bin_start(bin + 1) - seam_bin_start(bin)),
                            bin_spectrum(work, i / 2, i % 2, bin));
    }
}

/* Leaves a band of both extrapolated sides in the seam's pair. */
static void extrapolate(const Work *work, Span band, int seam, int fit_index) {
    const Extrapolation *fit = &work->job->fits[seam][fit_index];
    const int64_t pitch = lanes_pitch(work->width), bins = fit->bins;
    for (int side = 0; side < 2; side++) {
        const float *spectra = bin_spectrum(work, seam, side, 0), *weights = fit->weights[side];
        float *profile = pairs_profile(work->job->pairs, work->row, seam, side);
        int k = band.first;
        for (; k + 2 * LANES <= band.end; k += 2 * LANES) { /* neither sum waits for the other */
            Lanes low = {0}, high = {0};
            for (int bin = 0; bin < bins; bin++) {
                low += weights[bin] * LANES_AT(spectra + bin * pitch + k);
                high += weights[bin] * LANES_AT(spectra + bin * pitch + k + LANES);
            }
            *(Lanes *)(profile + k) = low;
            *(Lanes *)(profile + k + LANES) = high;
        }
        for (; k < band.end; k++) {
            profile[k] = 0;
            for (int bin = 0; bin < bins; bin++) profile[k] += weights[bin] * spectra[bin * pitch + k];
        }
    }
}

/* False unless the angles determine the fit at every seam. */
ALSO_FOR_AVX2 static bool try_on_controls(const Work *work, int fit) {
    const Pairs *pairs = work->job->pairs;
    const int width = work->width;
    for (int seam = 0; seam <= pairs->controls; seam++)
        if (!work->job->fits[seam][fit].bins) return false;
    for (int k = 0; k < width; k++) work->differences[k] = work->sums[k] = 0;
    for (int seam = 1; seam <= pairs->controls; seam++) {
        extrapolate(work, (Span){0, width}, seam, fit);
        const float *a = pairs_profile(pairs, work->row, seam, 0), *b = pairs_profile(pairs, work->row, seam, 1);
        for (int k = 0; k < width; k++) {
            const double difference = a[k] - b[k], sum = a[k] + b[k];
            work->differences[k] += difference * difference;
            work->sums[k] += sum * sum;
        }
    }
    return true;
}

/* The power of the controls' difference over that of their sum. */
static double mismatch(const Work *work, Span band) {
    double differences = 0, sums = 0;
    for (int k = band.first; k < band.end; k++) {
        differences += work->differences[k];
        sums += work->sums[k];
    }
    return sums > 0 ? differences / sums : INFINITY;
}

typedef struct {
    Span frequencies;
    int fit; /* the best so far; 0 is undetermined, and leaves the band empty */
    double cost;
} Band;

static void choose_fits(const Work *work, Band *bands, int count) {
    for (int fit = 0; fit < SEAM_FITS; fit++) {
        if (!try_on_controls(work, fit)) continue;
        for (Band *band = bands; band < bands + count; band++) {
            /* Where no fit finds a signal, the one that lets least noise into the neighbouring bands wins. */
            const double ratio = mismatch(work, band->frequencies), gain = work->job->fits[0][fit].noise_gain;
            const double cost = isfinite(ratio) && ratio > NO_SIGNAL ? 1 + gain : ratio;
            if (cost >= band->cost) continue;
            band->cost = cost;
            band->fit = fit;
        }
    }
}

static void extrapolate_seams(const Work *work) {
    const SeamJob *job = work->job;
    const int seams = 1 + job->pairs->controls;
    touch_sums(work->spectra, 2 * lanes_pitch(work->width) * seams * job->bins);
    for (int position = 0; position < job->pairs->views->count; position++) add_to_bins(work, position);
    for (int64_t i = 0; i < 2 * (int64_t)seams * job->bins; i++)
        cosine_forward(&job->cosine, work->spectra + i * lanes_pitch(work->width), work->scratch);
    Band bands[MOST_BANDS];
    int count = 0;
    for (int first = 1; first < work->width; first = bands[count++].frequencies.end)
        bands[count] =
            (Band){.frequencies = {first, min_int(work->width, first + max_int(4, first / 2))}, .cost = INFINITY};
    choose_fits(work, bands, count);
    for (int seam = 0; seam < seams; seam++) {
        for (int i = 0; i < count; i++) extrapolate(work, bands[i].frequencies, seam, bands[i].fit);
        for (int side = 0; side < 2; side++) {
            float *profile = pairs_profile(job->pairs, work->row, seam, side);
            profile[0] = 0; /* the beam's level */
            cosine_backward(&job->cosine, profile, work->scratch);
        }
    }
}

static bool extrapolate_row(void *context, int row, int thread, Error *error) {
    (void)thread;
    const SeamJob *job = context;
    const int64_t width = job->pairs->views->width;
    const Work work = {
        .job = job,
        .row = row,
        .width = (int)width,
        .spectra = allocate(2 * lanes_pitch((int)width) * (1 + job->pairs->controls) * job->bins, sizeof(float), error),
        .scratch = fft_allocate(&job->cosine.fft, 3, error),
        .differences = allocate(width, sizeof(double), error),
        .sums = allocate(width, sizeof(double), error)};
    const bool ok = work.spectra && work.scratch && work.differences && work.sums;
    if (ok) extrapolate_seams(&work);
    free(work.spectra);
    fftwf_free(work.scratch);
    free(work.differences);
    free(work.sums);
    return ok;
}

static bool extrapolate_rows(SeamJob *job, Pool *pool, Error *error) {
    const Pairs *pairs = job->pairs;
    const Views *views = pairs->views;
    for (int seam = 0; seam <= pairs->controls; seam++)
        for (int fit = 0; fit < SEAM_FITS; fit++)
            job->fits[seam][fit] = fit_extrapolation(pairs->views->order, &job->seams[seam], job->bins, fit);
    const bool ok = cosine_create(views->width, &job->cosine, error) &&
                    pool_run(pool, views->row_count, extrapolate_row, job, error);
    cosine_destroy(&job->cosine);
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
