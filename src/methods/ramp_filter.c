#include "methods/ramp_filter.h"

#include <fftw3.h>
#include <math.h>
#include <stdlib.h>

#include "base/fft_length.h"

static double tabulated_window(const Column *window, double q) {
    const double position = q * (window->count - 1);
    const int below = min_int((int)position, window->count - 2);
    return window->values[below] + (position - below) * (window->values[below + 1] - window->values[below]);
}

/* q = frequency / (cutoff Nyquist) */
static double window_at(const RampShape *shape, double q) {
    const ReconstructionSettings *settings = shape->settings;
    if (settings->filter == FILTER_BUTTERWORTH) return 1 / (1 + pow(q, 2 * settings->butterworth_order));
    if (q > 1) return 0;
    if (shape->window->values) return tabulated_window(shape->window, q);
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
static bool add_window(const RampShape *shape, double *kernel, int lags, Error *error) {
    int intervals = 1 << 16;
    while (intervals < 8 * lags) intervals *= 2;
    double *samples = allocate(intervals + 1, sizeof *samples, error);
    if (!samples) return false;
    fftw_plan transform =
        fftw_plan_r2r_1d(intervals + 1, samples, samples, FFTW_REDFT00, FFTW_ESTIMATE | FFTW_UNALIGNED);
    const double at_zero = window_at(shape, 0);
    const double at_nyquist = fmin(fabs(window_at(shape, 1 / shape->settings->cutoff)), 1);
    for (int i = 0; i <= intervals; i++) {
        const double of_nyquist = (double)i / intervals;
        const double raised = shape->emphasis ? shape->emphasis(of_nyquist / 2, at_nyquist) : 1;
        samples[i] = of_nyquist / 2 * (raised * window_at(shape, of_nyquist / shape->settings->cutoff) - at_zero);
    }
    fftw_execute(transform);
    fftw_destroy_plan(transform);
    for (int n = 0; n < lags; n++) kernel[n] = at_zero * kernel[n] + samples[n] / (2.0 * intervals);
    free(samples);
    return true;
}

/* kernel[n] = h[n] = h[-n], and tails[n] = the sum of h from n on. */
static bool make_kernel(const RampShape *shape, double *kernel, double *tails, int lags, Error *error) {
    const ReconstructionSettings *settings = shape->settings;
    if (settings->filter == FILTER_NONE) {
        kernel[0] = tails[0] = 1;
        return true;
    }
    kernel[0] = 0.25;
    for (int n = 1; n < lags; n += 2) kernel[n] = -1 / (M_PI * M_PI * n * n);
    const bool windowed =
        settings->filter != FILTER_RAMP || settings->cutoff < 1 || shape->window->values || shape->emphasis;
    if (windowed && !add_window(shape, kernel, lags, error)) return false;
    tails[0] = kernel[0] / 2; /* the whole kernel sums to 0 */
    for (int n = 1; n < lags; n++) tails[n] = tails[n - 1] - kernel[n - 1];
    return true;
}

/* What an end value of 1 adds to the bin `inward` columns inside it. */
static float end_response(const RampShape *shape, const double *kernel, const double *tails, int inward) {
    if (shape->settings->padding == PADDING_ZERO) return (float)kernel[abs(inward)];
    const double total = tails[0] + tails[1];
    return (float)(inward >= 0 ? tails[inward] : total - tails[1 - inward]);
}

/* Column i lies at i in the FFT and bin j at j, so lag bins.first + m lies at m modulo the length. Columns 1 to
 * width - 2 meet width + bins - 3 lags, which must not share a place. */
static bool make_response(int width, Span bins, const double *kernel, RampFilter *filter, Error *error) {
    const int length = filter->length;
    fftw_complex *lags = allocate(length, sizeof *lags, error);
    if (!lags) return false;
    fftw_plan transform = fftw_plan_dft_1d(length, lags, lags, FFTW_FORWARD, FFTW_ESTIMATE | FFTW_UNALIGNED);
    double gain = 0;
    for (int m = 2 - width; m <= span_length(bins) - 2; m++) {
        lags[(m + length) % length][0] = kernel[abs(bins.first + m)];
        gain += fabs(kernel[abs(bins.first + m)]);
    }
    fftw_execute(transform);
    fftw_destroy_plan(transform);
    for (int i = 0; i < 2 * length; i++) filter->response[i] = (float)(lags[i / 2][i % 2] / length);
    free(lags);
    filter->gain += (float)gain;
    return true;
}

bool ramp_filter_create(const RampShape *shape, Span bins, RampFilter *filter, Heap *heap, Error *error) {
    const int width = shape->columns, count = span_length(bins);
    const int lags = abs(bins.first) + count + width + 2;
    filter->length = fast_fft_length(max_int(width + count - 3, max_int(width, count)));
    filter->response = heap_allocate(heap, filter->length, 2 * sizeof(float), error);
    filter->ends = heap_allocate(heap, count, 2 * sizeof(float), error);
    double *kernel = allocate(lags, sizeof *kernel, error), *tails = allocate(lags, sizeof *tails, error);
    bool ok = filter->response && filter->ends && kernel && tails && make_kernel(shape, kernel, tails, lags, error);
    for (int bin = 0; ok && bin < count; bin++) {
        float *ends = filter->ends + 2 * (int64_t)bin;
        ends[0] = end_response(shape, kernel, tails, bins.first + bin);
        ends[1] = end_response(shape, kernel, tails, width - 1 - bins.first - bin);
        filter->gain = max_float(filter->gain, fabsf(ends[0]) + fabsf(ends[1]));
    }
    ok = ok && make_response(width, bins, kernel, filter, error);
    free(kernel);
    free(tails);
    return ok;
}
