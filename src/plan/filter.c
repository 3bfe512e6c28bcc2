/* The filter's kernel, in double precision, and the tables that make an FFT apply it as a linear convolution. */
#include <fftw3.h>
#include <stdlib.h>

#include "plan/parts.h"

int fast_fft_length(int least) {
    static const int odd_factors[] = {1, 3, 5, 7, 9};
    int best = INT_MAX;
    for (int i = 0; i < COUNT_OF(odd_factors); i++) {
        int length = 4 * odd_factors[i];
        while (length < least) length *= 2;
        best = min_int(best, length);
    }
    return best;
}

static double tabulated_window(const Plan *plan, double q) {
    const double position = q * (plan->window_count - 1);
    const int below = min_int((int)position, plan->window_count - 2);
    return plan->window[below] + (position - below) * (plan->window[below + 1] - plan->window[below]);
}

/* q = frequency / (cutoff Nyquist) */
static double window_at(const Plan *plan, double q) {
    const ReconstructionSettings *settings = &plan->settings.reconstruction;
    if (settings->filter == FILTER_BUTTERWORTH) return 1 / (1 + pow(q, 2 * settings->butterworth_order));
    if (q > 1) return 0;
    if (plan->window) return tabulated_window(plan, q);
    switch (settings->filter) {
    case FILTER_SHEPP_LOGAN: return q > 0 ? sin(M_PI_2 * q) / (M_PI_2 * q) : 1;
    case FILTER_COSINE: return cos(M_PI_2 * q);
    case FILTER_HAMMING: return 0.54 + 0.46 * cos(M_PI * q);
    case FILTER_HANN: return 0.5 + 0.5 * cos(M_PI * q);
    case FILTER_PARZEN: return (1 - q) * (1 - q) * (1 - q);
    default: return 1;
    }
}

/* Adds the integral of |f| (window(f) - window(0)) cos(2 pi f n) over -1/2 to 1/2, by the trapezoidal rule. The kink
 * of |f| at 0, which the rule would miss, is in the exact ramp. */
static bool add_window(const Plan *plan, double *kernel, int lags, Error *error) {
    int intervals = 1 << 16;
    while (intervals < 8 * lags) intervals *= 2;
    double *samples = allocate(intervals + 1, sizeof *samples, error);
    if (!samples) return false;
    fftw_plan transform =
        fftw_plan_r2r_1d(intervals + 1, samples, samples, FFTW_REDFT00, FFTW_ESTIMATE | FFTW_UNALIGNED);
    const double at_zero = window_at(plan, 0);
    for (int i = 0; i <= intervals; i++) {
        const double of_nyquist = (double)i / intervals;
        samples[i] = of_nyquist / 2 * (window_at(plan, of_nyquist / plan->settings.reconstruction.cutoff) - at_zero);
    }
    fftw_execute(transform);
    fftw_destroy_plan(transform);
    for (int n = 0; n < lags; n++) kernel[n] = at_zero * kernel[n] + samples[n] / (2.0 * intervals);
    free(samples);
    return true;
}

/* kernel[n] = h[n] = h[-n], and tails[n] = the sum of h from n on. */
static bool make_kernel(const Plan *plan, double *kernel, double *tails, int lags, Error *error) {
    const ReconstructionSettings *settings = &plan->settings.reconstruction;
    if (settings->filter == FILTER_NONE) {
        kernel[0] = tails[0] = 1;
        return true;
    }
    kernel[0] = 0.25;
    for (int n = 1; n < lags; n += 2) kernel[n] = -1 / (M_PI * M_PI * n * n);
    const bool windowed = settings->filter != FILTER_RAMP || settings->cutoff < 1 || plan->window;
    if (windowed && !add_window(plan, kernel, lags, error)) return false;
    tails[0] = kernel[0] / 2; /* the whole kernel sums to 0 */
    for (int n = 1; n < lags; n++) tails[n] = tails[n - 1] - kernel[n - 1];
    return true;
}

/* What an end value of 1 adds to the bin `inward` columns inside it. */
static float end_response(const Plan *plan, const double *kernel, const double *tails, int inward) {
    if (plan->settings.reconstruction.padding == PADDING_ZERO) return (float)kernel[abs(inward)];
    const double total = tails[0] + tails[1];
    return (float)(inward >= 0 ? tails[inward] : total - tails[1 - inward]);
}

/* Column i lies at i in the FFT and bin j at j, so lag first_bin + m lies at m modulo the length. Columns 1 to
 * width - 2 meet width + bins - 3 lags, which must not share a place. */
static bool make_response(Plan *plan, const double *kernel, Error *error) {
    FilterTables *filter = &plan->filter;
    const int width = plan->selection.width, bins = plan->geometry.bins, length = filter->length;
    fftw_complex *lags = allocate(length, sizeof *lags, error);
    if (!lags) return false;
    fftw_plan transform = fftw_plan_dft_1d(length, lags, lags, FFTW_FORWARD, FFTW_ESTIMATE | FFTW_UNALIGNED);
    double gain = 0;
    for (int m = 2 - width; m <= bins - 2; m++) {
        lags[(m + length) % length][0] = kernel[abs(plan->geometry.first_bin + m)];
        gain += fabs(kernel[abs(plan->geometry.first_bin + m)]);
    }
    fftw_execute(transform);
    fftw_destroy_plan(transform);
    for (int i = 0; i < 2 * length; i++) filter->response[i] = (float)(lags[i / 2][i % 2] / length);
    free(lags);
    filter->gain += (float)gain;
    return true;
}

bool plan_filter(Plan *plan, Error *error) {
    FilterTables *filter = &plan->filter;
    const int width = plan->selection.width, first_bin = plan->geometry.first_bin, bins = plan->geometry.bins;
    const int lags = abs(first_bin) + bins + width + 2;
    filter->length = fast_fft_length(max_int(width + bins - 3, max_int(width, bins)));
    filter->response = allocate(filter->length, 2 * sizeof(float), error);
    filter->ends = allocate(bins, 2 * sizeof(float), error);
    double *kernel = allocate(lags, sizeof *kernel, error), *tails = allocate(lags, sizeof *tails, error);
    bool ok = filter->response && filter->ends && kernel && tails && make_kernel(plan, kernel, tails, lags, error);
    for (int bin = 0; ok && bin < bins; bin++) {
        float *ends = filter->ends + 2 * (int64_t)bin;
        ends[0] = end_response(plan, kernel, tails, first_bin + bin);
        ends[1] = end_response(plan, kernel, tails, width - 1 - first_bin - bin);
        filter->gain = max_float(filter->gain, fabsf(ends[0]) + fabsf(ends[1]));
    }
    ok = ok && make_response(plan, kernel, error);
    free(kernel);
    free(tails);
    return ok;
}
