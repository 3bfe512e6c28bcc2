/* An axis d away from the trial centre turns the phase of the sides' cross-spectrum by -2 d omega. Frequencies are
 * weighted as in maximum-likelihood delay estimation, S / (N (2 S + N)), with the signal S and the mismatch N both
 * measured: whatever spoils a band, be it noise, stripes or motion between views, silences it. */
#include "center/offset.h"

#include <math.h>
#include <stdlib.h>

static const double HIGHEST_FREQUENCY = 0.35; /* cycles per pixel; sharp edges alias above it */
static const double NUDGE = 0.05;             /* pixels, for the slope of the score */

typedef struct {
    double complex cross, nudged, controls[MAX_CONTROLS]; /* sums over the pairs; one per control */
    double power, control_power;                          /* sums of (|a|^2 + |b|^2) / 2 */
    double weight;
} Frequency;

typedef struct {
    const Comparison *comparison;
    int row, count; /* frequencies 1 to count - 1 are used */
    double radius;
    float *window, *signal;
    float complex *spectra[2];
    Frequency *frequencies;
} Measurement;

static double omega(const Measurement *measurement, int k) {
    return 2 * M_PI * k / measurement->comparison->length;
}

/* A window that is symmetric about `center` and flat but for its ends. Returns the column at which it starts. */
static int place_window(const Measurement *measurement, double center) {
    const double radius = measurement->radius, ramp = fmax(radius / 8, fmin(radius / 2, 6));
    const int origin = (int)floor(center - radius);
    for (int i = 0; i < measurement->comparison->length; i++) {
        const double inside = (radius - fabs(origin + i + 0.5 - center)) / ramp;
        measurement->window[i] = inside <= 0 ? 0 : inside >= 1 ? 1 : (float)(0.5 - 0.5 * cos(M_PI * inside));
    }
    return origin;
}

/* Slopes are compared, so that the beam's level does not matter. */
static void transform_pair(const Measurement *measurement, int pair, int origin) {
    const Comparison *comparison = measurement->comparison;
    const int first = max_int(0, -origin);
    const int stop = min_int(comparison->length, comparison->pairs->views->search->width - 1 - origin);
    for (int side = 0; side < 2; side++) {
        const float *profile = pairs_profile(comparison->pairs, measurement->row, pair, side);
        for (int i = 0; i < comparison->length; i++) measurement->signal[i] = 0;
        for (int i = first; i < stop; i++)
            measurement->signal[i] = measurement->window[i] * (profile[origin + i + 1] - profile[origin + i]);
        fftwf_execute_dft_r2c(comparison->plan, measurement->signal, measurement->spectra[side]);
    }
}

static double power_of(double complex a, double complex b) {
    return (creal(a) * creal(a) + cimag(a) * cimag(a) + creal(b) * creal(b) + cimag(b) * cimag(b)) / 2;
}

static void add_pairs(const Measurement *measurement, double center, bool nudged) {
    const int origin = place_window(measurement, center);
    for (int pair = 0; pair < measurement->comparison->pairs->count; pair++) {
        transform_pair(measurement, pair, origin);
        for (int k = 1; k < measurement->count; k++) {
            Frequency *frequency = &measurement->frequencies[k];
            const double complex a = measurement->spectra[0][k], b = measurement->spectra[1][k];
            *(nudged ? &frequency->nudged : &frequency->cross) -= a * b; /* a mirror flips the slope's sign */
            if (!nudged) frequency->power += power_of(a, b);
        }
    }
    for (int k = 1; k < measurement->count; k++) {
        Frequency *frequency = &measurement->frequencies[k];
        *(nudged ? &frequency->nudged : &frequency->cross) *=
            cexp(2 * I * omega(measurement, k) * (center - origin - 0.5));
    }
}

static void add_controls(const Measurement *measurement, double center) {
    const Pairs *pairs = measurement->comparison->pairs;
    const int origin = place_window(measurement, center);
    for (int control = 0; control < pairs->controls; control++) {
        transform_pair(measurement, pairs->count + control, origin);
        for (int k = 1; k < measurement->count; k++) {
            const double complex a = measurement->spectra[0][k], b = measurement->spectra[1][k];
            measurement->frequencies[k].controls[control] = a * conj(b);
            measurement->frequencies[k].control_power += power_of(a, b);
        }
    }
}

/* The weight of a band, from its own sums and those of its neighbours. */
static double band_weight(const Measurement *measurement, int first, int stop) {
    const Pairs *pairs = measurement->comparison->pairs;
    const int spread = pairs->controls ? first / 4 + 1 : first / 4 + 3;
    first = max_int(1, first - spread);
    stop = min_int(measurement->count, stop + spread);
    double power = 0, shared = 0, control_power = 0, control_shared = 0;
    for (const Frequency *f = measurement->frequencies + first; f < measurement->frequencies + stop; f++) {
        power += f->power;
        shared += creal(f->cross);
        control_power += f->control_power;
        for (int control = 0; control < pairs->controls; control++) control_shared += creal(f->controls[control]);
    }
    const double samples = (double)(stop - first) * pairs->count;
    const double rounding = pairs->views->rounding[measurement->row];
    double mismatch = fmax(power - shared, 1e-5 * power + samples * measurement->radius * rounding * rounding);
    if (pairs->controls) mismatch = fmax(mismatch, (control_power - control_shared) / pairs->controls);
    const double signal = power - mismatch * (1 + 1 / sqrt(samples)); /* less what chance alone would share */
    return signal > 0 ? samples * signal / (mismatch * (2 * signal + mismatch)) : 0;
}

static void weigh_frequencies(const Measurement *measurement) {
    for (int first = 1, stop; first < measurement->count; first = stop) {
        stop = min_int(measurement->count, first + first / 8 + 1);
        const double weight = band_weight(measurement, first, stop);
        for (int k = first; k < stop; k++) measurement->frequencies[k].weight = weight;
    }
}

/* The score is 0 at the axis. Its slope is measured, since the window moves with the trial centre. */
static RowOffset solve(const Measurement *measurement) {
    const int controls = measurement->comparison->pairs->controls;
    double score = 0, slope = 0, scatter = 0, curvature = 0, fourth_moment = 0;
    RowOffset result = {0};
    for (int k = 1; k < measurement->count; k++) {
        const Frequency *frequency = &measurement->frequencies[k];
        const double w = omega(measurement, k), factor = frequency->weight * w;
        const double term = -factor * cimag(frequency->cross);
        score += term;
        scatter += term * term;
        slope += factor * cimag(frequency->nudged - frequency->cross) / NUDGE;
        curvature += factor * w * frequency->power;
        fourth_moment += factor * w * w * w * frequency->power;
        for (int i = 0; i < controls; i++) result.controls[i] += factor * cimag(frequency->controls[i]);
    }
    if (!(slope > 0)) return (RowOffset){.variance = INFINITY};
    result.offset = score / slope;
    result.reach = 0.5 * sqrt(curvature / fourth_moment);
    double control_variance = 0;
    for (int i = 0; i < controls; i++) {
        result.controls[i] /= slope;
        control_variance += result.controls[i] * result.controls[i] / controls;
    }
    const double oversampling = measurement->comparison->length / (2 * measurement->radius);
    result.variance = fmax(oversampling * scatter / (slope * slope), control_variance);
    return result;
}

bool measure_offset(const Comparison *comparison, int row, double center, RowOffset *offset, Error *error) {
    const int length = comparison->length, width = comparison->pairs->views->search->width;
    const int64_t stride = round_up(length + 2, 16);
    Measurement measurement = {.comparison = comparison,
                               .row = row,
                               .count = (int)(HIGHEST_FREQUENCY * length) + 1,
                               .radius = fmin(fmin(center, width - 1 - center) + 0.4, length / 2.0 - 1)};
    *offset = (RowOffset){.variance = INFINITY};
    if (!(measurement.radius >= 2)) return true;
    float *block = fftwf_alloc_real((size_t)(4 * stride));
    measurement.frequencies = allocate(measurement.count, sizeof(Frequency), error);
    const bool ok =
        measurement.frequencies && (block || FAIL(error, STATUS_FAILED, "not enough memory to find the centre"));
    if (ok) {
        measurement.window = block;
        measurement.signal = block + stride;
        measurement.spectra[0] = (float complex *)(block + 2 * stride);
        measurement.spectra[1] = (float complex *)(block + 3 * stride);
        add_pairs(&measurement, center, false);
        add_pairs(&measurement, center + NUDGE, true);
        add_controls(&measurement, center);
        weigh_frequencies(&measurement);
        *offset = solve(&measurement);
    }
    fftwf_free(block);
    free(measurement.frequencies);
    return ok;
}
