#include "analysis/solver_values.h"

#include <math.h>
#include <stdlib.h>

#include "base/order.h"
#include "geometry/angles.h"
#include "input/open_beam.h"

enum { NOISE_POINTS = 1 << 16 };

static double mean_of(const float *values, int64_t count, int stride) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++) sum += values[i * stride];
    return sum / (double)count;
}

/* The median absolute fourth difference along the detector, scaled to the deviation of white noise. Lower orders take
 * the sample's fine structure for noise. Rays below the mean are left out, since those through air are quieter. */
static bool measure_noise(const float *sinogram, const Geometry *geometry, double mean, float *noise, Error *error) {
    const int64_t rays = (int64_t)geometry->views * geometry->columns, step = (rays / NOISE_POINTS + 1) | 1;
    float *differences = allocate(NOISE_POINTS + 1, sizeof *differences, error);
    if (!differences) return false;
    int count = 0;
    for (int64_t at = 0; at < rays; at += step) {
        const float *b = sinogram + at;
        if (at % geometry->columns + 4 < geometry->columns && b[0] + b[1] + b[2] + b[3] + b[4] > 5 * mean)
            differences[count++] = fabsf(b[0] - 4 * b[1] + 6 * b[2] - 4 * b[3] + b[4]);
    }
    *noise = count ? select_median(differences, count) / (0.6745F * sqrtf(70)) : 0;
    free(differences);
    return true;
}

/* Four deviations of a border's mean are taken off. A half acquisition's near end lies inside the sample anyway. */
static float measure_end_ratio(const float *sinogram, const Geometry *geometry, double noise) {
    const int columns = geometry->columns, border = border_width(columns);
    double largest = 0;
    for (int view = 0; view < geometry->views; view++) {
        const float *line = sinogram + (int64_t)view * columns;
        if (geometry->overlap.direction <= 0) largest = fmax(largest, mean_of(line, border, 1));
        if (geometry->overlap.direction >= 0) largest = fmax(largest, mean_of(line + columns - border, border, 1));
    }
    const int axis = clamp_int((int)lround(geometry->centers[0]), 0, columns - 1);
    const double end = largest - 4 * noise / sqrt(border), middle = mean_of(sinogram + axis, geometry->views, columns);
    return end > 0 ? (float)(end / fmax(middle, end)) : 0;
}

/* A disc of radius R and attenuation m gives views with the sum m pi R^2, and the sum of squares 16 m^2 R^3 / 3. */
bool sinogram_measure(const float *sinogram, const Geometry *geometry, float opaque, SinogramMeasures *measures,
                      Error *error) {
    const int64_t rays = (int64_t)geometry->views * geometry->columns;
    double sum = 0, squares = 0;
    for (int64_t at = 0; at < rays; at++) {
        const double value = sinogram[at] < opaque ? sinogram[at] : 0;
        sum += value;
        squares += value * value;
    }
    const double mean = sum / (double)rays, width = geometry->grid.seen_size;
    if (!measure_noise(sinogram, geometry, mean, &measures->noise, error)) return false;
    const double signal = fmax(squares / (double)rays - (double)measures->noise * measures->noise, 0);
    measures->mass = (float)(mean * width);
    measures->attenuation = mean > 0 ? (float)(9 * pow(M_PI / mean, 3) * signal * signal / (256 * width)) : 0;
    measures->end_ratio = measure_end_ratio(sinogram, geometry, measures->noise);
    return true;
}

/* Rows above and below the sample say nothing about it. */
static bool holds_sample(const SinogramMeasures *measures, int count, int index) {
    for (int i = 0; i < count; i++)
        if (measures[i].mass > fmaxf(4 * measures[index].mass, measures[index].mass)) return false;
    return true;
}

/* The solver's filter is a ramp up to f = 1 / (step size), and level from there. Backprojected, it turns noise of
 * deviation s into noise of variance s^2 f^2 (1 - 4 f / 3) times the sum of the views' squared weights. The TV
 * weight is about that deviation. Clean data still differ from any sum of pixels, by about a hundredth of the sample's
 * attenuation. With a missing wedge the data hold TV back in fewer directions, so the weight shrinks in proportion. */
bool choose_solver_weight(const SinogramMeasures *measures, int count, const Geometry *geometry, bool in_3d,
                          double *weight, Error *error) {
    double step;
    float *noises = widest_step(geometry->angles, geometry->views, &step, error)
                        ? allocate(count, 2 * sizeof *noises, error)
                        : NULL;
    if (!noises) return false;
    float *attenuations = noises + count;
    int used = 0;
    for (int i = 0; i < count; i++)
        if (holds_sample(measures, count, i)) {
            noises[used] = measures[i].noise;
            attenuations[used++] = measures[i].attenuation;
        }
    const double level = fmin(1 / (step * geometry->grid.seen_size), 0.5);
    double covered = 0, squared_weights = 0;
    for (int view = 0; view < geometry->views; view++) {
        covered += geometry->weights[view];
        squared_weights += pow(geometry->weights[view], 2);
    }
    if (geometry->overlap.direction != 0) squared_weights /= 2; /* a pixel is in half of the views */
    const double noise = select_median(noises, used) * level * sqrt(squared_weights * (1 - 4 * level / 3));
    *weight = fmin(covered / M_PI, 1) * hypot((in_3d ? 0.7 : 0.95) * noise, 0.01 * select_median(attenuations, used));
    free(noises);
    return true;
}

/* A cylinder of diameter D gives the ratio sqrt(1 - (seen / D)^2). The field is a tenth wider than that. */
int choose_field_size(const SinogramMeasures *measures, int count, const Geometry *geometry) {
    double ratio = 0;
    for (int i = 0; i < count; i++)
        if (holds_sample(measures, count, i)) ratio = fmax(ratio, measures[i].end_ratio);
    const double factor = ratio > 0.02 ? fmin(fmax(1.1 / sqrt(1 - ratio * ratio), 1.15), 1.5) : 1;
    return min_int((int)ceil(factor * geometry->grid.seen_size), MAX_SLICE_SIZE);
}
