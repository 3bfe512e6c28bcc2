#include "analysis/center/slits.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/center/thresholds.h"
#include "base/order.h"

enum { SAMPLES = 95 }; /* per column, which gives its noise to about 12% */

/* Standard deviations. By Poisson's law, that of the transmission's square root depends on the beam alone. That of the
 * line integral rises behind the sample too, and tells a shadow from air where the law does not hold. */
enum { OF_ROOT, OF_INTEGRAL };

/* Immerkaer's estimate: second differences along both the views and the columns, which leave little of the sample. */
static float column_noise(const CenterSearch *search, int column, int step, int kind) {
    static const float TAPS[] = {1, -2, 1};
    const int first_column = clamp_int(column - step, 0, search->width - 1 - 2 * step);
    float samples[SAMPLES];
    for (int i = 0; i < SAMPLES; i++) {
        const int64_t line = (int64_t)(i % search->row_count) * search->views + i * (search->views - 2) / SAMPLES;
        float sum = 0;
        for (int tap = 0; tap < 9; tap++) {
            const float value =
                search->sinograms[(line + tap / 3) * search->width + first_column + (int64_t)(tap % 3) * step];
            sum += TAPS[tap / 3] * TAPS[tap % 3] * (kind == OF_ROOT ? expf(min_float(-value / 2, 20)) : value);
        }
        samples[i] = fabsf(sum);
    }
    return select_median(samples, SAMPLES) / (6 * 0.6745F); /* the taps' norm, and a Gaussian's median magnitude */
}

/* The lowest decile of the columns that vary at all, so that slits may shade most of the detector. */
static float lit_noise(const float *noise, int width, float *scratch) {
    int count = 0;
    for (int u = 0; u < width; u++)
        if (noise[u] > ROUNDING) scratch[count++] = noise[u];
    return count > 0 ? select_rank(scratch, count, count / 10) : 0;
}

/* The longest run from one end in which, up to its last column, shaded columns outnumber the others three to one. */
static int shadow_length(const bool *shaded, int width, bool from_right) {
    int length = 0;
    for (int i = 0, balance = 0, best = 0; i < width; i++) {
        balance += shaded[from_right ? width - 1 - i : i] ? 1 : -3;
        if (balance <= best) continue;
        best = balance;
        length = i + 1;
    }
    return length > 0 ? length + 1 + (int)(PENUMBRA_SHARE * width) : 0;
}

/* `noise` holds three rows. Bad pixels are filled from their neighbours, so noise shows only some columns apart. */
static void mark_shaded(const CenterSearch *search, float *noise, bool *shaded) {
    const int width = search->width, step = clamp_int(width / 24, 1, 5);
    float *roots = noise, *integrals = roots + width, *scratch = integrals + width;
    for (int u = 0; u < width; u++) {
        roots[u] = column_noise(search, u, step, OF_ROOT);
        integrals[u] = column_noise(search, u, step, OF_INTEGRAL);
    }
    const float root = lit_noise(roots, width, scratch), integral = lit_noise(integrals, width, scratch);
    for (int u = 0; root > LEAST_NOISE && u < width; u++)
        shaded[u] = column_noise(search, u, 1, OF_INTEGRAL) <= ROUNDING ||
                    (roots[u] > SHADED_NOISE * root && integrals[u] > SHADED_NOISE * integral);
}

bool find_lit_columns(const CenterSearch *search, Span *lit, Error *error) {
    const int width = search->width;
    float *noise = allocate(3 * (int64_t)width, sizeof *noise, error);
    bool *shaded = allocate(width, sizeof *shaded, error);
    const bool ok = noise && shaded;
    if (ok && search->views > 2) mark_shaded(search, noise, shaded);
    if (ok) *lit = (Span){shadow_length(shaded, width, false), width - shadow_length(shaded, width, true)};
    if (!ok || span_length(*lit) < LEAST_WIDTH) *lit = (Span){0, width};
    free(noise);
    free(shaded);
    return ok;
}
