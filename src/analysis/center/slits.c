#include "analysis/center/slits.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/center/thresholds.h"
#include "analysis/lanes.h"
#include "base/order.h"

enum { SAMPLES = 95 }; /* per column, which gives its noise to about 12% */

/* Standard deviations. By Poisson's law, that of the transmission's square root depends on the beam alone. That of the
 * line integral rises behind the sample too, and tells a shadow from air where the law does not hold. */
enum { OF_ROOT, OF_INTEGRAL };

static float root_of(float line_integral) {
    return expf(min_float(-line_integral / 2, 20));
}

typedef struct {
    const CenterSearch *search;
    int step, kind; /* the step is between the columns that are compared */
    float *noise;   /* per column */
} NoiseMap;

/* Immerkaer's estimate: second differences along both the views and the columns, which leave little of the sample.
 * `bends` is scratch for a line. */
static void sample_noise(const NoiseMap *map, int sample, float *bends, float *magnitudes) {
    const CenterSearch *search = map->search;
    const int width = search->width, step = map->step;
    const int64_t line = (int64_t)(sample % search->row_count) * search->views + sample * (search->views - 2) / SAMPLES;
    const float *before = search->sinograms + line * width, *now = before + width, *after = now + width;
    for (int u = 0; u < width; u++)
        bends[u] = map->kind == OF_ROOT ? root_of(before[u]) - 2 * root_of(now[u]) + root_of(after[u])
                                        : before[u] - 2 * now[u] + after[u];
    for (int u = step; u < width - step; u++) magnitudes[u] = fabsf(bends[u - step] - 2 * bends[u] + bends[u + step]);
    for (int u = 0; u < step; u++) {
        magnitudes[u] = magnitudes[step];
        magnitudes[width - 1 - u] = magnitudes[width - 1 - step];
    }
}

/* Magnitudes are ordered as their bits are. So the medians of all lanes are found at once, bit by bit. */
static void find_medians(const float *samples, int64_t pitch, float *medians) {
    LaneBits median = {0};
    for (int32_t bit = 1 << 30; bit > 0; bit /= 2) {
        LaneBits below = {0};
        for (int i = 0; i < SAMPLES; i++) below -= (LaneBits)LANES_AT(samples + i * pitch) < (median | bit);
        median |= bit & (below <= SAMPLES / 2);
    }
    *(Lanes *)medians = (Lanes)median;
}

ALSO_FOR_AVX2 static bool map_noise(void *context, int item, int thread, Error *error) {
    (void)thread;
    const NoiseMap *map = (const NoiseMap *)context + item;
    const int width = map->search->width;
    const int64_t pitch = lanes_pitch(width);
    float *samples = allocate((SAMPLES + 1) * pitch, sizeof *samples, error);
    if (!samples) return false;
    float *line = samples + SAMPLES * pitch;
    for (int i = 0; i < SAMPLES; i++) sample_noise(map, i, line, samples + i * pitch);
    for (int u = 0; u < width; u += LANES) find_medians(samples + u, pitch, line + u);
    /* The taps' norm, and a Gaussian's median magnitude. */
    for (int u = 0; u < width; u++) map->noise[u] = line[u] / (6 * 0.6745F);
    free(samples);
    return true;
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

/* `noise` holds four rows. Bad pixels are filled from their neighbours, so noise shows only some columns apart. */
static bool mark_shaded(const CenterSearch *search, Pool *pool, float *noise, bool *shaded, Error *error) {
    const int width = search->width, step = clamp_int(width / 24, 1, 5);
    float *roots = noise, *integrals = roots + width, *finest = integrals + width, *scratch = finest + width;
    NoiseMap maps[] = {{.search = search, .step = step, .kind = OF_ROOT, .noise = roots},
                       {.search = search, .step = step, .kind = OF_INTEGRAL, .noise = integrals},
                       {.search = search, .step = 1, .kind = OF_INTEGRAL, .noise = finest}};
    if (!pool_run(pool, COUNT_OF(maps), map_noise, maps, error)) return false;
    const float root = lit_noise(roots, width, scratch), integral = lit_noise(integrals, width, scratch);
    for (int u = 0; root > LEAST_NOISE && u < width; u++)
        shaded[u] = finest[u] <= ROUNDING || (roots[u] > SHADED_NOISE * root && integrals[u] > SHADED_NOISE * integral);
    return true;
}

bool find_lit_columns(const CenterSearch *search, Pool *pool, Span *lit, Error *error) {
    const int width = search->width;
    float *noise = allocate(4 * (int64_t)width, sizeof *noise, error);
    bool *shaded = allocate(width, sizeof *shaded, error);
    const bool ok = noise && shaded && (search->views <= 2 || mark_shaded(search, pool, noise, shaded, error));
    if (ok) *lit = (Span){shadow_length(shaded, width, false), width - shadow_length(shaded, width, true)};
    if (!ok || span_length(*lit) < LEAST_WIDTH) *lit = (Span){0, width};
    free(noise);
    free(shaded);
    return ok;
}
