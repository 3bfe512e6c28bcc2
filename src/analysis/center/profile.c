#include "analysis/center/profile.h"

#include <math.h>
#include <stdlib.h>

#include "base/sizes.h"

enum { MAX_MEDIAN_RADIUS = 20 };

/* The window shrinks towards the ends, so that it stays centred. */
static float median_at(const float *values, int count, int index, int radius) {
    float sorted[2 * MAX_MEDIAN_RADIUS + 1] = {0};
    radius = min_int(radius, min_int(index, count - 1 - index));
    for (int filled = 0; filled <= 2 * radius; filled++) {
        const float value = values[index - radius + filled];
        int place = filled;
        for (; place > 0 && sorted[place - 1] > value; place--) sorted[place] = sorted[place - 1];
        sorted[place] = value;
    }
    return sorted[radius];
}

/* On a slope a median moves by a whole rank for each stripe, so the slope is taken out first. */
bool profile_find_stripes(const float *mean, int width, float *stripes, Error *error) {
    const int radius = clamp_int(width / 50, 2, MAX_MEDIAN_RADIUS);
    float *slopes = allocate(2 * (int64_t)width, sizeof *slopes, error);
    if (!slopes) return false;
    float *level = slopes + width;
    for (int u = 0; u + 1 < width; u++) slopes[u] = mean[u + 1] - mean[u];
    for (int u = 0; u + 1 < width; u++) level[u + 1] = level[u] + slopes[u] - median_at(slopes, width - 1, u, radius);
    for (int u = 0; u < width; u++) stripes[u] = level[u] - median_at(level, width, u, radius);
    free(slopes);
    return true;
}

/* Separate sums let the compiler use vectors. */
static float mean_step(const float *profile, int width) {
    enum { LANES = 8 };
    float lanes[LANES] = {0}, total = 0;
    int u = 1;
    for (; u + LANES <= width; u += LANES)
        for (int lane = 0; lane < LANES; lane++) lanes[lane] += fabsf(profile[u + lane] - profile[u + lane - 1]);
    for (; u < width; u++) total += fabsf(profile[u] - profile[u - 1]);
    for (int lane = 0; lane < LANES; lane++) total += lanes[lane];
    return total / (float)(width - 1);
}

void profile_clip_spikes(const float *profile, int width, float *clipped) {
    const float reach = 3 * mean_step(profile, width);
    for (int u = 1; u + 1 < width; u++) {
        const float low = min_float(profile[u - 1], profile[u + 1]), high = max_float(profile[u - 1], profile[u + 1]);
        clipped[u] = min_float(max_float(profile[u], low - reach), high + reach);
    }
    clipped[0] = profile[0];
    clipped[width - 1] = profile[width - 1];
}

void profile_add_shifted(const float *profile, int width, double shift, float weight, float *sum) {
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
