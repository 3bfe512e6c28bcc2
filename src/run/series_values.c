/* The values are those of one step, taken as a whole: the step with the median centre, or among equal centres the
 * median tilt. Only the integer range is joined from many steps. */
#include "run/series_values.h"

#include <stdlib.h>

#include "run/driver.h"

enum { CANDIDATES = 5, MOST_RANGE_STEPS = 32 };

typedef struct {
    int step;
    bool usable; /* else its views give no values, as when they are blank */
    AutoValues values;
    bool doubted;
    FindingCode doubt;
    Error reason; /* why it is not usable, or is doubted */
} Sample;

typedef struct {
    const Scan *scan;
    const TimeSteps *steps;
    KeptExamination *kept; /* per step */
    Concurrency *concurrency;
    Sample samples[MOST_RANGE_STEPS];
    int count;
    /* Of the present tasks. */
    Sample *measured; /* the first that they work on */
    const Destination *destination;
} Sampler;

/* Evenly from the first step to the last. */
static void choose_steps(Sampler *sampler, int most) {
    const TimeSteps *steps = sampler->steps;
    int64_t used = 0, passed = 0;
    for (int step = 0; step < steps->count; step++) used += !steps->list[step].left_out;
    const int count = (int)min_int64(used, most);
    sampler->count = 0;
    for (int step = 0; sampler->count < count; step++)
        if (!steps->list[step].left_out && passed++ == sampler->count * (used - 1) / max_int(count - 1, 1))
            sampler->samples[sampler->count++] = (Sample){.step = step};
}

/* That the centre or tilt found may be wrong, or that opposite views do not match about a given centre. A change of the
 * sample can cause each, so they count only if no candidate is free of them. Findings with a measured value are each
 * step's own. */
static bool is_doubt_of_series(const Finding *finding) {
    return (finding->code == FINDING_CENTER_DOUBTFUL || finding->code == FINDING_TILT_DOUBTFUL ||
            finding->code == FINDING_ANGLES_DOUBTFUL) &&
           !finding->has_value;
}

/* An alignment examines twice, and is not worth the bookkeeping. */
static bool keeps_examinations(const Settings *settings) {
    return settings->input.checks && !settings->geometry.align;
}

/* As if for --restart, so that nothing in the step's folder counts. */
static bool measure_step(void *context, int index, Run *run, Error *error) {
    const Sampler *sampler = context;
    Sample *sample = &sampler->measured[index];
    Command afresh = *run->command;
    afresh.restart = run->settings.output.overwrite = true;
    afresh.shard = (Shard){.count = 1};
    run->command = &afresh;
    if (keeps_examinations(&run->settings)) run->to_keep = &sampler->kept[sample->step];
    RunResult result;
    sample->usable = time_step_settings(sampler->steps, sample->step, &run->settings, error) &&
                     log_begin_part(NULL, error) && drive_one(run, sampler->scan, sampler->destination, &result, error);
    log_end_part();
    if (!sample->usable) {
        error_prefix(error, "%s", time_step_name(sample->step).text);
        sample->reason = *error;
        return error->status == STATUS_INPUT;
    }
    sample->values = result.values;
    for (int i = 0; finding_at(i); i++) {
        if (!is_doubt_of_series(finding_at(i))) continue;
        sample->doubted = true;
        sample->doubt = finding_at(i)->code;
        error_set(&sample->reason, STATUS_DOUBTFUL, "%s", finding_at(i)->message);
    }
    return true;
}

static bool measure(Sampler *sampler, const Run *model, const Destination *destination, Sample *first, int count,
                    Error *error) {
    sampler->measured = first;
    sampler->destination = destination;
    return concurrent_run(model, sampler->concurrency, count, measure_step, sampler, error);
}

static int standing(const Sample *sample) {
    return !sample->usable ? 2 : sample->doubted;
}

static int by_standing_and_axis(const void *first, const void *second) {
    const Sample *a = first, *b = second;
    if (standing(a) != standing(b)) return standing(a) - standing(b);
    if (a->values.center != b->values.center) return a->values.center > b->values.center ? 1 : -1;
    if (a->values.tilt_deg != b->values.tilt_deg) return a->values.tilt_deg > b->values.tilt_deg ? 1 : -1;
    return a->step - b->step;
}

/* The median of the candidates that are in no doubt, if there are any. */
static Sample *best_candidate(Sampler *sampler) {
    Sample *samples = sampler->samples;
    qsort(samples, (size_t)sampler->count, sizeof *samples, by_standing_and_axis);
    int equals = 1;
    while (equals < sampler->count && standing(&samples[equals]) == standing(samples)) equals++;
    return &samples[equals / 2];
}

static bool is_candidate(const Sampler *sampler, int step) {
    for (int i = 0; i < sampler->count; i++)
        if (sampler->samples[i].step == step) return true;
    return false;
}

/* A dry run holds no rows for later. */
static bool examine_candidates(Sampler *sampler, const Run *series, Span ahead, Error *error) {
    Command dry = *series->command;
    dry.dry_run = true;
    Run model = *series;
    model.command = &dry;
    choose_steps(sampler, CANDIDATES);
    int count = sampler->count;
    const int threads = keeps_examinations(&series->settings) ? sampler->concurrency->at_once : 0;
    for (int step = ahead.first; step < ahead.end && count < threads; step++)
        if (!sampler->steps->list[step].left_out && !is_candidate(sampler, step))
            sampler->samples[count++] = (Sample){.step = step};
    return measure(sampler, &model, &TO_AXIS, sampler->samples, count, error);
}

static Run run_with(const Run *series, const AutoValues *values) {
    Run model = *series;
    auto_values_fill_in(values, &model.settings);
    model.settings.input.checks = false;
    return model;
}

/* A candidate whose slices turn out to be blank gives way to the next. */
static bool take_from_best(Sampler *sampler, const Run *series, AutoValues *values, Error *error) {
    Sample *best = best_candidate(sampler);
    for (; best->usable; best = best_candidate(sampler)) {
        const Run model = run_with(series, &best->values);
        if (!measure(sampler, &model, &TO_VALUES, best, 1, error)) return false;
        if (best->usable) break;
    }
    if (!best->usable) return FAIL(error, best->reason.status, "%s", best->reason.message);
    if (best->doubted) finding_report((Finding){.code = best->doubt}, "%s", best->reason.message);
    *values = best->values;
    return true;
}

static bool widen_range(Sampler *sampler, const Run *series, AutoValues *values, Error *error) {
    Run model = run_with(series, values);
    model.settings.output = series->settings.output;
    choose_steps(sampler, MOST_RANGE_STEPS);
    if (!measure(sampler, &model, &TO_VALUES, sampler->samples, sampler->count, error)) return false;
    for (const Sample *sample = sampler->samples; sample < sampler->samples + sampler->count; sample++)
        if (sample->usable) range_include(values->range, sample->values.range);
    return true;
}

bool series_values_find(const Run *series, const TimeSteps *steps, Concurrency *concurrency, Span ahead,
                        KeptExamination *kept, AutoValues *values, Error *error) {
    Sampler *sampler = allocate(1, sizeof *sampler, error);
    if (!sampler) return false;
    *sampler = (Sampler){.scan = series->input->scan, .steps = steps, .kept = kept, .concurrency = concurrency};
    const bool open_range = isnan(series->settings.output.range[0]) && !series->shared_range;
    const bool ok = examine_candidates(sampler, series, ahead, error) &&
                    take_from_best(sampler, series, values, error) &&
                    (!open_range || isnan(values->range[0]) || widen_range(sampler, series, values, error));
    free(sampler);
    return ok;
}
