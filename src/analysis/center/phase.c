/* An axis d away from the assumed centre turns the phase of the sides' cross-spectrum by -2 d omega. Frequencies are
 * weighted as in maximum-likelihood delay estimation, S / (N (2 S + N)), with the signal S and the mismatch N both
 * measured: whatever spoils a band, be it noise, stripes or motion between views, silences it. */
#include "analysis/center/phase.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/center/thresholds.h"

static const double HIGHEST_FREQUENCY = 0.35; /* cycles per pixel; sharp edges alias above it */

typedef struct {
    double complex cross, controls[MAX_CONTROLS]; /* sums over the pairs; one per control */
    double power, control_power;                  /* sums of (|a|^2 + |b|^2) / 2 */
    double weight;
} Frequency;

typedef struct {
    const Pairs *pairs;
    const Fft *fft;
    int row, count; /* frequencies 1 to count - 1 are used */
    double radius;
    float *window, *signal;
    float complex *spectra[2];
    Frequency *frequencies;
} Measurement;

static double omega(const Measurement *measurement, int k) {
    return 2 * M_PI * k / measurement->fft->length;
}

/* A window that is symmetric about `center` and flat but for its ends. Returns the column at which it starts. */
static int place_window(const Measurement *measurement, double center) {
    const double radius = measurement->radius, ramp = fmax(radius / 8, fmin(radius / 2, 6));
    const int origin = (int)floor(center - radius);
    for (int i = 0; i < measurement->fft->length; i++) {
        const double inside = (radius - fabs(origin + i + 0.5 - center)) / ramp;
        measurement->window[i] = inside <= 0 ? 0 : inside >= 1 ? 1 : (float)(0.5 - 0.5 * cos(M_PI * inside));
    }
    return origin;
}

/* Gradients are compared, so that the beam's level does not matter. */
static void transform_pair(const Measurement *measurement, int pair, int origin) {
    const int first = max_int(0, -origin);
    const int stop = min_int(measurement->fft->length, measurement->pairs->views->width - 1 - origin);
    for (int side = 0; side < 2; side++) {
        const float *profile = pairs_profile(measurement->pairs, measurement->row, pair, side);
        for (int i = 0; i < measurement->fft->length; i++) measurement->signal[i] = 0;
        for (int i = first; i < stop; i++)
            measurement->signal[i] = measurement->window[i] * (profile[origin + i + 1] - profile[origin + i]);
        fftwf_execute_dft_r2c(measurement->fft->forward, measurement->signal, measurement->spectra[side]);
    }
}

static double power_of(double complex a, double complex b) {
    return (creal(a) * creal(a) + cimag(a) * cimag(a) + creal(b) * creal(b) + cimag(b) * cimag(b)) / 2;
}

static void add_spectra(const Measurement *measurement, double center) {
    const Pairs *pairs = measurement->pairs;
    const int origin = place_window(measurement, center);
    for (int pair = 0; pair < pairs->count + pairs->controls; pair++) {
        transform_pair(measurement, pair, origin);
        for (int k = 1; k < measurement->count; k++) {
            Frequency *frequency = &measurement->frequencies[k];
            const double complex a = measurement->spectra[0][k], b = measurement->spectra[1][k];
            if (pair < pairs->count) {
                frequency->cross -= a * b; /* a mirror flips the gradient's sign */
                frequency->power += power_of(a, b);
            } else {
                frequency->controls[pair - pairs->count] = a * conj(b);
                frequency->control_power += power_of(a, b);
            }
        }
    }
    for (int k = 1; k < measurement->count; k++)
        measurement->frequencies[k].cross *= cexp(2 * I * omega(measurement, k) * (center - origin - 0.5));
}

/* Means per frequency and pair. */
typedef struct {
    double power, mismatch, control_mismatch, samples;
    double control_lag; /* the square of a control's summed imaginary parts, which a steady shift builds up */
} Band;

static Band describe_band(const Measurement *measurement, int first, int stop, int spread) {
    const Pairs *pairs = measurement->pairs;
    first = max_int(1, first - spread);
    stop = min_int(measurement->count, stop + spread);
    Band band = {.samples = (double)(stop - first) * pairs->count};
    for (const Frequency *f = measurement->frequencies + first; f < measurement->frequencies + stop; f++) {
        band.power += f->power / band.samples;
        band.mismatch += (f->power - creal(f->cross)) / band.samples;
        double control_mismatch = f->control_power;
        for (int control = 0; control < pairs->controls; control++) control_mismatch -= creal(f->controls[control]);
        band.control_mismatch += control_mismatch / ((stop - first) * max_int(1, pairs->controls));
    }
    for (int control = 0; control < pairs->controls; control++) {
        double lag = 0;
        for (int k = first; k < stop; k++) lag += cimag(measurement->frequencies[k].controls[control]);
        band.control_lag += lag * lag / ((stop - first) * pairs->controls);
    }
    return band;
}

/* A narrow band can match by luck. So a mismatch that the controls do not explain is taken from a wider one. */
static double band_weight(const Measurement *measurement, int first, int stop) {
    const Band band = describe_band(measurement, first, stop, first / 4 + 1);
    const Band wide = describe_band(measurement, first, stop, first / 2 + 6);
    const double rounding = ROUNDING * measurement->pairs->views->summaries[measurement->row].level;
    const double least = 1e-5 * band.power + measurement->radius * rounding * rounding;
    const double unexplained = wide.mismatch - 3 * wide.control_mismatch;
    const double mismatch = fmax(fmax(least, band.mismatch), fmax(band.control_mismatch, unexplained));
    const double signal = band.power - mismatch * (1 + 1 / sqrt(band.samples)); /* less what chance would share */
    return signal > 0 ? signal / fmax(mismatch * (2 * signal + mismatch), 4 * band.control_lag) : 0;
}

static void weigh_frequencies(const Measurement *measurement) {
    for (int first = 1, stop; first < measurement->count; first = stop) {
        stop = min_int(measurement->count, first + first / 8 + 1);
        const double weight = band_weight(measurement, first, stop);
        for (int k = first; k < stop; k++) measurement->frequencies[k].weight = weight;
    }
}

/* One step of Newton's method on the score, the weighted sum of the imaginary parts, which is 0 at the axis. */
static Displacement solve(const Measurement *measurement) {
    const int controls = measurement->pairs->controls;
    double score = 0, slope = 0, scatter = 0, curvature = 0, fourth_moment = 0;
    Displacement result = {0};
    for (int k = 1; k < measurement->count; k++) {
        const Frequency *frequency = &measurement->frequencies[k];
        const double w = omega(measurement, k), factor = frequency->weight * w;
        const double term = -factor * cimag(frequency->cross);
        score += term;
        scatter += term * term;
        slope += 2 * factor * w * creal(frequency->cross);
        curvature += factor * w * frequency->power;
        fourth_moment += factor * w * w * w * frequency->power;
        for (int i = 0; i < controls; i++) result.controls[i] += factor * cimag(frequency->controls[i]);
    }
    if (!(slope > 0)) return (Displacement){.variance = INFINITY};
    result.distance = score / slope;
    result.reach = 0.5 * sqrt(curvature / fourth_moment);
    for (int i = 0; i < controls; i++) result.controls[i] /= slope;
    const double oversampling = measurement->fft->length / (2 * measurement->radius);
    /* The score's variance as its terms show it, or as the weights predict it, which is a quarter of its slope. */
    result.variance = oversampling * fmax(scatter, slope / 4) / (slope * slope);
    return result;
}

bool displacement_by_phase(const Pairs *pairs, const Fft *fft, int row, double center, Displacement *result,
                           Error *error) {
    const double to_end = fmin(center, pairs->views->width - 1 - center);
    Measurement measurement = {.pairs = pairs,
                               .fft = fft,
                               .row = row,
                               .count = (int)(HIGHEST_FREQUENCY * fft->length) + 1,
                               .radius = fmin(to_end + 0.4, fft->length / 2.0 - 1)};
    *result = (Displacement){.variance = INFINITY};
    if (!(measurement.radius >= 2)) return true;
    float *block = fft_allocate(fft, 4, error);
    measurement.frequencies = allocate(measurement.count, sizeof(Frequency), error);
    const bool ok = measurement.frequencies && block;
    if (ok) {
        measurement.window = block;
        measurement.signal = fft_signal(fft, block, 1);
        measurement.spectra[0] = fft_spectrum(fft, block, 2);
        measurement.spectra[1] = fft_spectrum(fft, block, 3);
        add_spectra(&measurement, center);
        weigh_frequencies(&measurement);
        *result = solve(&measurement);
    }
    fftwf_free(block);
    free(measurement.frequencies);
    return ok;
}
