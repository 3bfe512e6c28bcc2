#include "analysis/center/profile.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/lanes.h"
#include "base/sizes.h"

enum { MAX_MEDIAN_RADIUS = 20 };

/* Takes the running median out of the values, into `rest`. The window shrinks towards the ends, so that it stays
 * centred. It is kept sorted as it slides. */
static void subtract_median(const float *values, int count, int radius, float *rest) {
    float sorted[2 * MAX_MEDIAN_RADIUS + 1] = {0};
    for (int index = 0, first = 0, end = 0; index < count; index++) {
        const int reach = min_int(radius, min_int(index, count - 1 - index));
        for (; first < index - reach; first++)
            for (int i = 0; i + 1 < end - first; i++) sorted[i] = sorted[i] < values[first] ? sorted[i] : sorted[i + 1];
        for (; end <= index + reach; end++) {
            float carried = values[end];
            for (int i = 0; i < end - first; i++) {
                const float held = sorted[i];
                sorted[i] = min_float(held, carried);
                carried = max_float(held, carried);
            }
            sorted[end - first] = carried;
        }
        rest[index] = values[index] - sorted[reach];
    }
}

/* On a slope a median moves by a whole rank for each stripe, so the slope is taken out first. */
bool profile_find_stripes(const float *mean, int width, float *stripes, Error *error) {
    const int radius = clamp_int(width / 50, 2, MAX_MEDIAN_RADIUS);
    float *slopes = allocate(2 * (int64_t)width, sizeof *slopes, error);
    if (!slopes) return false;
    float *level = slopes + width;
    for (int u = 0; u + 1 < width; u++) slopes[u] = mean[u + 1] - mean[u];
    subtract_median(slopes, width - 1, radius, level + 1);
    for (int u = 1; u < width; u++) level[u] += level[u - 1];
    subtract_median(level, width, radius, stripes);
    free(slopes);
    return true;
}

static float mean_step(const float *profile, int width) {
    Lanes lanes = {0};
    float rest = 0;
    int u = 1;
    for (; u + LANES <= width; u += LANES)
        lanes += (Lanes)((LaneBits)(LANES_AT(profile + u) - LANES_AT(profile + u - 1)) & INT32_MAX); /* no sign */
    for (; u < width; u++) rest += fabsf(profile[u] - profile[u - 1]);
    return (lanes_total(&lanes) + rest) / (float)(width - 1);
}

ALSO_FOR_AVX2 void profile_clip_spikes(const float *profile, int width, float *clipped) {
    const float reach = 3 * mean_step(profile, width);
    for (int u = 1; u + 1 < width; u++) {
        const float low = min_float(profile[u - 1], profile[u + 1]), high = max_float(profile[u - 1], profile[u + 1]);
        clipped[u] = min_float(max_float(profile[u], low - reach), high + reach);
    }
    clipped[0] = profile[0];
    clipped[width - 1] = profile[width - 1];
}

ALSO_FOR_AVX2 void profile_add_shifted(const float *profile, int width, double shift, float weight, float *sum) {
    if (shift == 0) {
        for (int u = 0; u < width; u++) sum[u] += weight * profile[u];
        return;
    }
    shift = fmax(-width, fmin(width, shift));
    const int whole = (int)floor(shift);
    const float next = weight * (float)(shift - whole);
    for (int u = 0; u < width; u++)
        sum[u] += (weight - next) * profile[clamp_int(u + whole, 0, width - 1)] +
                  next * profile[clamp_int(u + whole + 1, 0, width - 1)];
}
