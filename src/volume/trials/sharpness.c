#include "volume/trials/sharpness.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A Gaussian takes out the noise of single pixels, which would outweigh the edges. */
enum { HALF_WIDTH = 3 * USUAL_SMOOTHING, TAPS = 2 * HALF_WIDTH + 1 };

/* The ratio of n independent lengths with Rayleigh's distribution has the standard deviation 0.172 / sqrt(n). After
 * the Gaussian, there is about one such length in each 2 pi sigma^2 pixels. */
#define SCATTER_OF_ONE 0.172

/* Each value becomes the weighted sum of itself and the next that are `stride` apart. As only later values are read,
 * this works in place, and moves the image back by HALF_WIDTH. */
static void smooth(float *values, int sigma, int count, int64_t stride, float *restrict sums) {
    memset(sums, 0, (size_t)count * sizeof *sums);
    for (int tap = 0; tap < TAPS; tap++) {
        const float distance = (float)(tap - HALF_WIDTH) / (float)sigma, weight = expf(-distance * distance / 2);
        for (int x = 0; x < count; x++) sums[x] += weight * values[x + tap * stride];
    }
    memcpy(values, sums, (size_t)count * sizeof *sums);
}

/* The gradient lies between four pixels, and is taken along their diagonals. */
static Sharpness score_gradients(const Thumbnail *slice, int sigma, int width, int height, Point centre,
                                 double radius) {
    double count = 0, lengths = 0, squares = 0;
    for (int64_t y = 0; y < height - 1; y++) {
        const float *upper = slice->values + y * slice->width, *lower = upper + slice->width;
        const double dy = (double)y + 0.5 + HALF_WIDTH - centre.y;
        for (int x = 0; x < width - 1; x++) {
            const double dx = x + 0.5 + HALF_WIDTH - centre.x;
            if (dx * dx + dy * dy > radius * radius) continue;
            const double falling = lower[x + 1] - upper[x], rising = upper[x + 1] - lower[x];
            const double square = falling * falling + rising * rising;
            count++;
            lengths += sqrt(square);
            squares += square;
        }
    }
    if (!(lengths > 0)) return (Sharpness){NAN, NAN};
    return (Sharpness){sqrt(count * squares) / lengths, SCATTER_OF_ONE * sigma * sqrt(2 * M_PI / count)};
}

bool sharpness_measure(const Thumbnail *slice, int sigma, Point centre, double radius, Sharpness *sharpness,
                       Error *error) {
    const int width = slice->width - 2 * HALF_WIDTH, height = slice->height - 2 * HALF_WIDTH;
    *sharpness = (Sharpness){NAN, NAN};
    if (width < 2 || height < 2 || radius <= 0) return true;
    float *sums = allocate(width, sizeof *sums, error);
    if (!sums) return false;
    for (int64_t y = 0; y < slice->height; y++) smooth(slice->values + y * slice->width, sigma, width, 1, sums);
    for (int64_t y = 0; y < height; y++) smooth(slice->values + y * slice->width, sigma, width, slice->width, sums);
    free(sums);
    *sharpness = score_gradients(slice, sigma, width, height, centre, radius);
    return true;
}
