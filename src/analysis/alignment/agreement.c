/* A Wiener filter on the octaves of a cosine transform over the views. Half the parts' difference holds only error, as
 * much as their mean does. With N and P the powers of those two, an octave is multiplied by 1 - N / P. */
#include "analysis/alignment/agreement.h"

#include <fftw3.h>
#include <math.h>
#include <stdlib.h>

#include "base/heap.h"
#include "base/span.h"

enum { SLOWEST_TERMS = 8 };

/* With n terms of error alone, log(P / N) has a standard deviation of 2 / sqrt(n). */
static const double SIGNIFICANT = 3.5;

/* For each term. The signal is 0 unless it is significant. */
typedef struct {
    double total, noise, signal;
} Power;

static Power power_of(const double *first, const double *second, Span terms) {
    const int count = span_length(terms);
    double total = 0, noise = 0;
    for (int k = terms.first; k < terms.end; k++) {
        total += pow(first[k] + second[k], 2) / count;
        noise += pow(first[k] - second[k], 2) / count;
    }
    return (Power){total, noise, total > noise * exp(SIGNIFICANT * 2 / sqrt(count)) ? total - noise : 0};
}

static void transform(double *values, int count, fftw_r2r_kind kind) {
    fftw_plan plan = fftw_plan_r2r_1d(count, values, values, kind, FFTW_ESTIMATE | FFTW_UNALIGNED);
    fftw_execute(plan);
    fftw_destroy_plan(plan);
}

/* The last octave takes in what would be less than half of one more. */
bool keep_agreed(const TwoMeasures *measures, double *shifts, Error *error) {
    const int views = measures->views;
    double *first = allocate(2 * (int64_t)views, sizeof *first, error);
    if (!first) return false;
    double *second = first + views;
    for (int view = 0; view < views; view++) {
        first[view] = measures->parts[0][view];
        second[view] = measures->parts[1][view];
    }
    transform(first, views, FFTW_REDFT10);
    transform(second, views, FFTW_REDFT10);
    transform(shifts, views, FFTW_REDFT10);
    shifts[0] = 0;
    /* Jitter has the same power at every frequency, so what the fastest octave has, the others have too. */
    const double jitter = power_of(first, second, (Span){views / 2, views}).signal;
    for (Span terms = {1, SLOWEST_TERMS + 1}; terms.first < views; terms = (Span){terms.end, 2 * terms.end}) {
        if (3 * terms.end > 2 * views) terms.end = views;
        const Power power = power_of(first, second, terms);
        const double signal = measures->only_jitter ? jitter : fmax(power.signal, jitter);
        const double gain = signal > 0 ? signal / fmax(power.total, signal + power.noise) : 0;
        for (int k = terms.first; k < terms.end; k++) shifts[k] *= gain / (2 * views);
    }
    transform(shifts, views, FFTW_REDFT01);
    free(first);
    return true;
}

int halve_information(const double *information, int count) {
    double left = 0;
    for (int i = 0; i < count; i++) left += information[i] / 2;
    int split = 0;
    while (split < count - 1 && (split == 0 || left > information[split] / 2)) left -= information[split++];
    return split;
}
