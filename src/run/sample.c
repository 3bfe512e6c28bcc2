#include "run/sample.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/order.h"

/* A volume of up to MOST_SLICES is denoised whole. Of a taller one, short stacks are, for their middle slices. */
enum { STACKS = 8, STACK_REACH = 4, MOST_SLICES = STACKS * (2 * STACK_REACH + 1), NOISE_PAIRS = 1 << 17, BINS = 4096 };

typedef struct {
    Workshop *workshop;
    bool hold;
    Plan plan;
    int rows[MOST_SLICES];
    Span ranges[STACKS];
    int range_count;
    /* Per slice; NAN where it was not measured. */
    float noise[MOST_SLICES], low[MOST_SLICES], high[MOST_SLICES];
} Sample;

static void choose_slices(Sample *sample, const Plan *plan, bool denoised) {
    const int slices = plan->selection.slices, reach = denoised ? min_int(plan_denoise_reach(plan, 2), STACK_REACH) : 0;
    const bool stacked = reach > 0 && slices > MOST_SLICES;
    const int height = stacked ? 2 * reach + 1 : 1;
    const int count = stacked ? STACKS : reach > 0 ? slices : min_int(slices, slices < 256 ? 16 : 32);
    for (int i = 0; i < count * height; i++) {
        const int middle = (2 * (i / height) + 1) * slices / (2 * count);
        sample->rows[i] = plan->selection.slice_rows[middle - height / 2 + i % height];
    }
    sample->range_count = stacked ? STACKS : 1;
    for (int i = 0; i < sample->range_count; i++)
        sample->ranges[i] = stacked ? (Span){i * height + reach, i * height + reach + 1} : (Span){0, count};
    for (int i = 0; i < MOST_SLICES; i++) sample->noise[i] = sample->low[i] = sample->high[i] = NAN;

    sample->plan = *plan; /* shares the plan's tables */
    sample->plan.selection.slice_rows = sample->rows;
    sample->plan.selection.slices = count * height;
    sample->plan.selection.stack_height = stacked ? height : count;
    sample->plan.settings.output.type = VOXEL_FLOAT32;
    if (!denoised) sample->plan.settings.denoise.method = DENOISE_NONE;
}

/* The median absolute second difference, scaled to the deviation of white noise. Neighbouring pixels of a
 * reconstruction are correlated, so the three lie two apart. Edges are too few to move a median. */
static bool measure_noise(void *context, int slice, Strips *whole, int64_t clipped, int writer, Error *error) {
    (void)clipped, (void)writer;
    Sample *sample = context;
    const Geometry *geometry = &sample->plan.geometry;
    const bool across = geometry->width >= geometry->height;
    const int dx = across ? 2 : 0, dy = 2 - dx;
    const int64_t pixels = (int64_t)geometry->width * geometry->height, step = (pixels / NOISE_PAIRS + 1) | 1;
    const int64_t apart = dx + (int64_t)dy * geometry->width;
    float *differences = allocate(NOISE_PAIRS + 1, sizeof *differences, error);
    if (!differences) return false;
    int count = 0;
    for (int64_t at = 0; at < pixels; at += step) {
        const int x = (int)(at % geometry->width), y = (int)(at / geometry->width);
        if (x + 2 * dx >= geometry->width || y + 2 * dy >= geometry->height) continue;
        if (!in_circle(&geometry->mask, x, y) || !in_circle(&geometry->mask, x + 2 * dx, y + 2 * dy)) continue;
        const float *first = (const float *)whole->current.voxels + at;
        differences[count++] = fabsf(first[0] - 2 * first[apart] + first[2 * apart]);
    }
    if (count) sample->noise[slice] = select_median(differences, count) / (0.6745F * sqrtf(6));
    free(differences);
    return true;
}

/* The slice's extremes without the outermost 1e-5 of its pixels, which a single streak could supply. */
static bool measure_range(void *context, int slice, Strips *whole, int64_t clipped, int writer, Error *error) {
    (void)clipped, (void)writer, (void)error;
    Sample *sample = context;
    const Geometry *geometry = &sample->plan.geometry;
    float low = INFINITY, high = -INFINITY;
    int64_t counts[BINS] = {0}, total = 0;
    for (int counting = 0; counting < 2 && (!counting || low < high); counting++) {
        const float *value = whole->current.voxels;
        const double bins_per_unit = BINS / ((double)high - low);
        for (int y = 0; y < geometry->height; y++)
            for (int x = 0; x < geometry->width; x++, value++) {
                if (!in_circle(&geometry->mask, x, y)) continue;
                if (counting) counts[min_int((int)((*value - low) * bins_per_unit), BINS - 1)]++;
                low = min_float(low, *value);
                high = max_float(high, *value);
                total += counting;
            }
    }
    int below = 0, above = 0;
    for (int64_t left = total / 100000; total && (left -= counts[below]) >= 0;) below++;
    for (int64_t left = total / 100000; total && (left -= counts[BINS - 1 - above]) >= 0;) above++;
    sample->low[slice] = low + (high - low) * (float)below / BINS;
    sample->high[slice] = high - (high - low) * (float)above / BINS;
    return true;
}

static bool run_sample(Sample *sample, Sink sink, Error *error) {
    const Work work = {&sample->plan, sample->ranges, sample->range_count, sink, false};
    Resources untimed = sample->workshop->resources;
    untimed.timings = NULL;
    return (!sample->hold || workshop_hold_rows(sample->workshop, &work, false, error)) &&
           pipeline_run(&work, &untimed, NULL, error);
}

/* Few enough digits to be typed again. */
static double rounded(double value, int digits) {
    char text[40];
    snprintf(text, sizeof text, "%.*g", digits, value);
    return strtod(text, NULL);
}

static bool settle_tv_weight(Plan *plan, Sample *sample, Error *error) {
    choose_slices(sample, plan, false);
    if (!run_sample(sample, (Sink){.take = measure_noise, .context = sample}, error)) return false;
    int count = 0;
    for (int i = 0; i < MOST_SLICES; i++)
        if (sample->noise[i] > 0) sample->noise[count++] = sample->noise[i];
    if (count == 0)
        return FAIL(error, STATUS_INPUT,
                    "%s: the sampled slices are blank or too small to show any noise; set denoise.tv_weight",
                    plan->settings.input.path);
    const double noise = select_median(sample->noise, count), per_noise = plan->selection.slices > 1 ? 0.9 : 1.3;
    const double *spacing = plan->settings.denoise.spacing;
    plan->settings.denoise.tv_weight = rounded(per_noise * noise * sqrt(spacing[0] * spacing[1]), 3);
    log_info("TV weight %g, from noise of %.3g", plan->settings.denoise.tv_weight, noise);
    return true;
}

/* A tenth more on each side, for the slices that were not seen. */
static bool settle_range(Plan *plan, Sample *sample, Error *error) {
    choose_slices(sample, plan, true);
    if (!run_sample(sample, (Sink){.take = measure_range, .context = sample}, error)) return false;
    double low = INFINITY, high = -INFINITY, *range = plan->settings.output.range;
    for (int i = 0; i < MOST_SLICES; i++) {
        low = fmin(low, sample->low[i]);
        high = fmax(high, sample->high[i]);
    }
    const double margin = fmax(0.1 * (high - low), 1e-4 * fabs(high));
    if (!(margin > 0))
        return FAIL(error, STATUS_INPUT, "%s: the sampled slices are blank, so they give no range; set output.range",
                    plan->settings.input.path);
    range[0] = rounded(low - margin, 6);
    range[1] = rounded(high + margin, 6);
    log_info("integer range %g to %g", range[0], range[1]);
    return true;
}

static bool needs_tv_weight(const Settings *settings) {
    return settings->denoise.method == DENOISE_TV && isnan(settings->denoise.tv_weight);
}

static bool needs_range(const Settings *settings) {
    return settings->output.type != VOXEL_FLOAT32 && isnan(settings->output.range[0]);
}

bool sample_is_needed(const Settings *settings) {
    return needs_tv_weight(settings) || needs_range(settings);
}

bool sample_settle(Plan *plan, Workshop *workshop, bool hold, Error *error) {
    if (!sample_is_needed(&plan->settings)) return true;
    const double started = clock_seconds();
    Sample *sample = allocate(1, sizeof *sample, error);
    if (!sample) return false;
    sample->workshop = workshop;
    sample->hold = hold;
    const bool ok = (!needs_tv_weight(&plan->settings) || settle_tv_weight(plan, sample, error)) &&
                    (!needs_range(&plan->settings) || settle_range(plan, sample, error));
    free(sample);
    timings_add(workshop->resources.timings, STAGE_SAMPLE, clock_seconds() - started);
    return ok;
}
