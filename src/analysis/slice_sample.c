#include "analysis/slice_sample.h"

#include <stdlib.h>

#include "analysis/solver_values.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/order.h"
#include "pipeline/held_rows.h"
#include "pipeline/needs.h"
#include "pipeline/pipeline.h"

/* A volume of up to MOST_SLICES is denoised whole. Of a taller one, short stacks are, for their middle slices. */
enum { STACKS = 8, STACK_REACH = 4, MOST_SLICES = STACKS * (2 * STACK_REACH + 1), NOISE_PAIRS = 1 << 17, BINS = 4096 };

typedef struct {
    const Plan *whole; /* the run's */
    Resources *resources;
    bool hold;
    Plan *plan; /* of the sample, while it is measured */
    int rows[MOST_SLICES];
    Span ranges[STACKS];
    int range_count;
    /* Per slice; NAN where it was not measured. */
    float noise[MOST_SLICES], low[MOST_SLICES], high[MOST_SLICES];
    SinogramMeasures sinograms[MOST_SLICES];
} Sampler;

typedef enum { SAMPLE_SINOGRAMS, SAMPLE_NOISY, SAMPLE_DENOISED } SampleKind;

static SliceSample choose_slices(Sampler *sampler, SampleKind kind) {
    const bool denoised = kind == SAMPLE_DENOISED;
    const Grid *grid = &sampler->whole->geometry.grid;
    const int slices = grid->slices, reach = denoised ? min_int(sampler->whole->denoiser.reach[2], STACK_REACH) : 0;
    const bool stacked = reach > 0 && slices > MOST_SLICES;
    const int height = stacked ? 2 * reach + 1 : 1;
    const int count = stacked ? STACKS : reach > 0 ? slices : min_int(slices, slices < 256 ? 16 : 32);
    for (int i = 0; i < count * height; i++) {
        const int middle = (2 * (i / height) + 1) * slices / (2 * count);
        sampler->rows[i] = grid->slice_rows[middle - height / 2 + i % height];
    }
    sampler->range_count = stacked ? STACKS : 1;
    for (int i = 0; i < sampler->range_count; i++)
        sampler->ranges[i] = stacked ? (Span){i * height + reach, i * height + reach + 1} : (Span){0, count};
    for (int i = 0; i < MOST_SLICES; i++) sampler->noise[i] = sampler->low[i] = sampler->high[i] = NAN;
    return (SliceSample){.rows = sampler->rows,
                         .slices = count * height,
                         .stack_height = stacked ? height : count,
                         .denoised = denoised,
                         .sinograms = kind == SAMPLE_SINOGRAMS};
}

/* The median absolute second difference, scaled to the deviation of white noise. Neighbouring pixels of a
 * reconstruction are correlated, so the three lie two apart. Edges are too few to move a median. */
static bool measure_noise(void *context, Span block, Strips *whole, int64_t clipped, int writer, Error *error) {
    (void)clipped, (void)writer;
    Sampler *sampler = context;
    const Grid *grid = &sampler->plan->geometry.grid;
    const bool across = grid->width >= grid->height;
    const int dx = across ? 2 : 0, dy = 2 - dx;
    const int64_t pixels = (int64_t)grid->width * grid->height, step = (pixels / NOISE_PAIRS + 1) | 1;
    const int64_t apart = dx + (int64_t)dy * grid->width;
    float *differences = allocate(NOISE_PAIRS + 1, sizeof *differences, error);
    if (!differences) return false;
    /* A stored volume may have a mask or padding of any value, which has no noise. */
    const bool is_stored = sampler->plan->input->scan->values == VALUES_VOLUME;
    int count = 0;
    for (int64_t at = 0; at < pixels; at += step) {
        const int x = (int)(at % grid->width), y = (int)(at / grid->width);
        if (x + 2 * dx >= grid->width || y + 2 * dy >= grid->height) continue;
        if (!in_circle(&grid->mask, x, y) || !in_circle(&grid->mask, x + 2 * dx, y + 2 * dy)) continue;
        const float *first = (const float *)whole->current.voxels + at;
        if (is_stored && first[0] == first[apart] && first[0] == first[2 * apart]) continue;
        differences[count++] = fabsf(first[0] - 2 * first[apart] + first[2 * apart]);
    }
    if (count) sampler->noise[block.first] = select_median(differences, count) / (0.6745F * sqrtf(6));
    free(differences);
    return true;
}

/* The slice's extremes without the outermost 1e-5 of its pixels, which a single streak could supply. */
static bool measure_range(void *context, Span block, Strips *whole, int64_t clipped, int writer, Error *error) {
    (void)clipped, (void)writer, (void)error;
    Sampler *sampler = context;
    const Grid *grid = &sampler->plan->geometry.grid;
    float low = INFINITY, high = -INFINITY;
    int64_t counts[BINS] = {0}, total = 0;
    for (int counting = 0; counting < 2 && (!counting || low < high); counting++) {
        const float *value = whole->current.voxels;
        const double bins_per_unit = BINS / ((double)high - low);
        for (int y = 0; y < grid->height; y++)
            for (int x = 0; x < grid->width; x++, value++) {
                if (!in_circle(&grid->mask, x, y)) continue;
                if (counting) counts[min_int((int)((*value - low) * bins_per_unit), BINS - 1)]++;
                low = min_float(low, *value);
                high = max_float(high, *value);
                total += counting;
            }
    }
    int below = 0, above = 0;
    for (int64_t left = total / 100000; total && (left -= counts[below]) >= 0;) below++;
    for (int64_t left = total / 100000; total && (left -= counts[BINS - 1 - above]) >= 0;) above++;
    sampler->low[block.first] = low + (high - low) * (float)below / BINS;
    sampler->high[block.first] = high - (high - low) * (float)above / BINS;
    return true;
}

static bool measure_sinogram(void *context, Span block, Strips *whole, int64_t clipped, int writer, Error *error) {
    (void)clipped, (void)writer;
    Sampler *sampler = context;
    return sinogram_measure(whole->current.voxels, &sampler->plan->geometry, opaque_level(sampler->plan->input),
                            &sampler->sinograms[block.first], error);
}

/* The sample's stages stay out of the run's timings. */
static bool run_sample(Sampler *sampler, const AutoValues *values, SampleKind kind, Sink sink, Error *error) {
    Resources *resources = sampler->resources;
    const SliceSample sample = choose_slices(sampler, kind);
    sampler->plan = plan_create(sampler->whole->input, values, &sample, error);
    const Work work = {
        .plan = sampler->plan, .ranges = sampler->ranges, .range_count = sampler->range_count, .sink = sink};
    Timings *timings = resources->timings;
    resources->timings = NULL;
    const bool ok = sampler->plan && (!sampler->hold || hold_needed_rows(&work, NULL, 0, resources, error)) &&
                    pipeline_run(&work, resources, error);
    resources->timings = timings;
    plan_destroy(sampler->plan);
    return ok;
}

/* Few enough digits to be typed again. */
static double rounded(double value, int digits) {
    char text[40];
    snprintf(text, sizeof text, "%.*g", digits, value);
    return strtod(text, NULL);
}

/* A run that cannot fit is refused first, with its own need and not the sample's. */
static bool find_solver_values(Sampler *sampler, AutoValues *values, Error *error) {
    const Plan *plan = sampler->whole;
    const Sink sink = {.take = measure_sinogram, .context = sampler, .depth = 1};
    const Work whole = {.plan = plan, .ranges = &(Span){0, plan->geometry.grid.slices}, .range_count = 1, .sink = sink};
    if (!pipeline_check_memory(&whole, sampler->resources, error) ||
        !run_sample(sampler, values, SAMPLE_SINOGRAMS, sink, error))
        return false;
    const int count = sampler->ranges[0].end;
    if (isnan(values->field_size)) {
        values->field_size = choose_field_size(sampler->sinograms, count, &plan->geometry);
        if (values->field_size > plan->geometry.grid.seen_size)
            log_info("the sample reaches the detector's ends, so the field is widened to %g", values->field_size);
    }
    if (plan->input->settings->reconstruction.method != METHOD_TV || !isnan(values->solver_weight)) return true;
    double weight;
    if (!choose_solver_weight(sampler->sinograms, count, &plan->geometry, plan->method.reach > 0, &weight, error))
        return false;
    if (!(weight > 0))
        return FAIL(error, STATUS_INPUT, "%s: the sampled rows are blank; set reconstruction.tv_weight",
                    plan->input->settings->input.path);
    values->solver_weight = rounded(weight * output_scale(plan->input, plan->input->selection.binning), 3);
    log_info("reconstruction.tv_weight %g", values->solver_weight);
    return true;
}

static bool find_tv_weight(Sampler *sampler, AutoValues *values, Error *error) {
    const Input *input = sampler->whole->input;
    if (!run_sample(sampler, values, SAMPLE_NOISY, (Sink){.take = measure_noise, .context = sampler, .depth = 1},
                    error))
        return false;
    int count = 0;
    for (int i = 0; i < MOST_SLICES; i++)
        if (sampler->noise[i] > 0) sampler->noise[count++] = sampler->noise[i];
    if (count == 0)
        return FAIL(error, STATUS_INPUT,
                    "%s: the sampled slices are blank or too small to show any noise; set denoise.tv_weight",
                    input->settings->input.path);
    const double noise = select_median(sampler->noise, count), per_noise = input->selection.slices > 1 ? 0.9 : 1.3;
    const double *spacing = input->settings->denoise.spacing;
    values->tv_weight = rounded(per_noise * noise * sqrt(spacing[0] * spacing[1]), 3);
    log_info("TV weight %g, from noise of %.3g", values->tv_weight, noise);
    return true;
}

/* A tenth more on each side, for the slices that were not seen. */
static bool find_range(Sampler *sampler, AutoValues *values, Error *error) {
    const Input *input = sampler->whole->input;
    if (!run_sample(sampler, values, SAMPLE_DENOISED, (Sink){.take = measure_range, .context = sampler, .depth = 1},
                    error))
        return false;
    double low = INFINITY, high = -INFINITY, *range = values->range;
    for (int i = 0; i < MOST_SLICES; i++) {
        low = fmin(low, sampler->low[i]);
        high = fmax(high, sampler->high[i]);
    }
    const double margin = fmax(0.1 * (high - low), 1e-4 * fabs(high));
    if (!(margin > 0))
        return FAIL(error, STATUS_INPUT, "%s: the sampled slices are blank, so they give no range; set output.range",
                    input->settings->input.path);
    range[0] = rounded(low - margin, 6);
    range[1] = rounded(high + margin, 6);
    log_info("integer range %g to %g", range[0], range[1]);
    return true;
}

static bool needs_solver_values(const Plan *plan) {
    const bool weighted = plan->input->settings->reconstruction.method == METHOD_TV;
    return plan->method.iterations &&
           (isnan(plan->values.field_size) || (weighted && isnan(plan->values.solver_weight)));
}

static bool needs_tv_weight(const Plan *plan) {
    return plan->input->settings->denoise.method == DENOISE_TV && isnan(plan->values.tv_weight);
}

static bool needs_range(const Plan *plan) {
    return plan->type != VOXEL_FLOAT32 && isnan(plan->values.range[0]);
}

bool slice_sample_is_needed(const Plan *plan) {
    return needs_solver_values(plan) || needs_tv_weight(plan) || needs_range(plan);
}

bool slice_sample_mark_rows(const Plan *plan, bool *rows, Error *error) {
    const bool needed[] = {[SAMPLE_SINOGRAMS] = needs_solver_values(plan),
                           [SAMPLE_NOISY] = needs_tv_weight(plan),
                           [SAMPLE_DENOISED] = needs_range(plan)};
    for (SampleKind kind = 0; kind < COUNT_OF(needed); kind++) {
        if (!needed[kind]) continue;
        Sampler sampler = {.whole = plan};
        const SliceSample sample = choose_slices(&sampler, kind);
        Plan *sampled = plan_create(plan->input, &plan->values, &sample, error);
        if (!sampled) return false;
        mark_needed_rows(&(Work){.plan = sampled, .ranges = sampler.ranges, .range_count = sampler.range_count},
                         &sampled->corrections, rows);
        plan_destroy(sampled);
    }
    return true;
}

bool slice_sample_measure(const Plan *plan, Resources *resources, bool hold, AutoValues *values, Error *error) {
    *values = plan->values;
    if (!slice_sample_is_needed(plan)) return true;
    const double started = clock_seconds();
    Sampler sampler = {.whole = plan, .resources = resources, .hold = hold};
    const bool ok = (!needs_solver_values(plan) || find_solver_values(&sampler, values, error)) &&
                    (!needs_tv_weight(plan) || find_tv_weight(&sampler, values, error)) &&
                    (!needs_range(plan) || find_range(&sampler, values, error));
    timings_add(resources->timings, "sample", clock_seconds() - started);
    return ok;
}
