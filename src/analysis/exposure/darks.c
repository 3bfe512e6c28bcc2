#include "analysis/exposure/darks.h"

#include <math.h>
#include <stdlib.h>

#include "base/order.h"

/* Patches of zeros are dead pixels, and do not count. */
static bool views_are_darker(const PixelGrid *grid, const int *chosen, int count) {
    float line[MOST_COLUMNS];
    Patch patches[MOST_PATCHES_PER_ROW];
    int darker = 0;
    for (int i = 0; i < count * grid->rows; i++) {
        view_line(grid, chosen[i / grid->rows], i % grid->rows, line);
        patches_of_line(grid, chosen[i / grid->rows], i % grid->rows, line, patches);
        for (const Patch *patch = patches; patch < patches + grid->patches_per_row; patch++)
            darker +=
                !isnan(patch->attenuation) && patch->value > 0.005F * patch->dark &&
                patch->value < 0.8F * patch->dark &&
                patch->dark - patch->value > max_float(0.01F * patch->beam, 3 * grid->input->references.dark_noise);
    }
    return darker > count * grid->rows * grid->patches_per_row / 50;
}

/* Pixels, each with its count and the size of its noise. */
typedef struct {
    int count;
    float *values, *noise, *scratch;
} NoiseSample;

enum { MOST_NOISE_PIXELS = 1 << 16, LEAST_NOISE_PIXELS = 3000 };

/* A second difference along both the row and the scan leaves little of the sample, and 6 times the noise. */
static void add_noise_of_row(const PixelGrid *grid, int view, int row, NoiseSample *sample) {
    float lines[3][MOST_COLUMNS], change[MOST_COLUMNS];
    for (int i = 0; i < 3; i++) view_line(grid, view - 1 + i, row, lines[i]);
    for (int column = 0; column < grid->columns; column++)
        change[column] = lines[0][column] - 2 * lines[1][column] + lines[2][column];
    for (int column = 1; column + 1 < grid->columns; column++) {
        const float noise = fabsf(change[column - 1] - 2 * change[column] + change[column + 1]) / 6;
        if (isnan(noise)) continue;
        sample->values[sample->count] = (lines[0][column] + lines[1][column] + lines[2][column]) / 3;
        sample->noise[sample->count++] = noise;
    }
}

typedef struct {
    float value, variance;
} NoisePoint;

/* Of the pixels between two quantiles of brightness. */
static NoisePoint noise_between(const NoiseSample *sample, float from, float to) {
    for (int i = 0; i < sample->count; i++) sample->scratch[i] = sample->values[i];
    const float least = quantile(sample->scratch, sample->count, from),
                most = quantile(sample->scratch, sample->count, to);
    double sum = 0;
    int count = 0;
    for (int i = 0; i < sample->count; i++) {
        if (sample->values[i] < least || sample->values[i] > most) continue;
        sum += sample->values[i];
        sample->scratch[count++] = sample->noise[i];
    }
    const float deviation = 1.4826F * select_median(sample->scratch, count);
    return (NoisePoint){.value = (float)(sum / count), .variance = deviation * deviation};
}

/* The variance of a count grows in proportion to the light, from the darks' own. Followed down from the bright and the
 * dim pixels, it gives the count without light. That is near 0 if the darks are a sum, and at the darks if not. */
static bool noise_starts_lower(const References *references, const NoiseSample *sample) {
    if (sample->count < LEAST_NOISE_PIXELS) return false;
    const NoisePoint dim = noise_between(sample, 0.02F, 0.3F), bright = noise_between(sample, 0.7F, 0.98F);
    const float dark = references->dark_level, own = references->dark_noise * references->dark_noise;
    const float gain = (bright.variance - dim.variance) / (bright.value - dim.value),
                unlit = dim.value - (dim.variance - own) / gain,
                expected = own + (bright.variance - own) * (dim.value - dark) / (bright.value - dark);
    /* A fifth for what the model leaves out, and four standard deviations of the ratio of two variances. */
    const float margin = 1.2F + 30 / sqrtf((float)sample->count);
    return own > 0 && gain > 0 && fabsf(unlit) < 0.5F * dark && dim.variance > margin * expected;
}

/* Darks that are under a tenth of the views' open beam do too little harm to be told from their noise. */
bool compare_darks(const PixelGrid *grid, const int *chosen, int count, DarkVerdict *verdict, Error *error) {
    const References *references = &grid->input->references;
    const float dark = references->dark_level,
                open_beam = dark + references->flat_scale * (references->flat_level - dark);
    const bool darker = views_are_darker(grid, chosen, count), bright = dark >= 0.1F * open_beam;
    *verdict = (DarkVerdict){.evidence = darker ? "parts of the views are darker than that" : NULL};
    if ((darker || bright) && references->dark_factor > 1)
        *verdict = (DarkVerdict){"all their counts are multiples of one number, as those of the views are not",
                                 references->dark_factor};
    if (verdict->evidence || !bright) return true;
    const int64_t room = MOST_NOISE_PIXELS;
    const int step = divide_up(count, MOST_NOISE_PIXELS / (grid->rows * grid->columns));
    float *numbers = allocate(3 * room, sizeof(float), error);
    if (!numbers) return false;
    NoiseSample sample = {.values = numbers, .noise = numbers + room, .scratch = numbers + 2 * room};
    for (int i = 0; i < count; i += step)
        for (int row = 0; chosen[i] > 0 && chosen[i] + 1 < grid->input->selection.views && row < grid->rows; row++)
            add_noise_of_row(grid, chosen[i], row, &sample);
    if (noise_starts_lower(references, &sample))
        verdict->evidence = "the noise of the views shows that the camera gives far less without beam";
    free(numbers);
    return true;
}
