#include "run/series.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/row_sample.h"
#include "params/params.h"
#include "run/batch_table.h"
#include "run/concurrent.h"
#include "run/series_values.h"
#include "scan/open.h"
#include "volume/formats/formats.h"
#include "volume/series_folder.h"

enum { MOST_AT_ONCE = 8, SMALL_STEP_PIXELS = 1 << 29 };

/* What a step holds besides the examination's rows: its input, plans, preview and report. */
#define STEP_BYTES (8 * MEBIBYTE)

typedef struct {
    Run run; /* with the input of all the views */
    Settings stated;
    Scan *scan;
    TimeSteps steps;
    KeptExamination *kept; /* per step */
    Concurrency concurrency;
    SeriesFolder *folder;
    AutoValues values;
    Span own;    /* this process's steps */
    Shard shard; /* of their slices */
    atomic_int bad_steps;
    Error bad_input;       /* of the first of them, which travels up; the others are logged */
    _Atomic int64_t bytes; /* of the volumes of those that have ended */
    Heap heap;
} Series;

/* Of one row. */
static int64_t step_pixels(const Series *series) {
    const Range views = series->steps.list[0].views;
    return (int64_t)divide_up(views.stop - views.start, views.step) * series->scan->columns;
}

/* All of them together take at most a sixteenth of the memory cap. Rows that are held for their decoding may take most
 * of it, so such steps go one by one. */
static int steps_at_once(const Series *series) {
    const Resources *resources = series->run.resources;
    const int64_t bytes = MOST_SAMPLED_ROWS * step_pixels(series) * 2 * (int64_t)sizeof(float) + STEP_BYTES;
    const int fitting = (int)min_int64(resources->host_memory / 16 / bytes, MOST_AT_ONCE);
    return decodes_much(series->scan, MOST_SAMPLED_ROWS) ? 1 : clamp_int(fitting, 1, pool_size(resources->pool));
}

static bool open_scan(Series *series, Error *error) {
    Run *run = &series->run;
    Pool *pool = run->resources->pool;
    series->scan = scan_open(&run->settings.input, pool, error);
    if (!series->scan || !time_steps_find(&run->settings.input, series->scan, &series->steps, &series->heap, error))
        return false;
    run->input = input_create(&run->settings, series->scan, pool, error);
    series->kept = run->input ? heap_allocate(&series->heap, series->steps.count, sizeof *series->kept, error) : NULL;
    if (!series->kept) return false;
    series->concurrency.at_once = steps_at_once(series);
    series->stated = run->settings;
    input_fill_in(run->input, &series->stated);
    return true;
}

static bool open_folder(Series *series, Error *error) {
    const OutputRequest request = output_request(&series->run, &series->stated);
    series->folder = series_folder_open(&request, series->steps.list, series->steps.count, error);
    return series->folder != NULL;
}

static bool find_values(Series *series, RunResult *result, Error *error) {
    result->resumed = series->folder && series_folder_published_values(series->folder, &series->values);
    return result->resumed || series_values_find(&series->run, &series->steps, &series->concurrency, series->own,
                                                 series->kept, &series->values, error);
}

static void log_shared_values(const Series *series) {
    Settings filled = series->run.settings;
    auto_values_fill_in(&series->values, &filled);
    for (int key = 0; key < params_key_count(); key++) {
        Error ignored;
        char *given = params_key_value(&series->run.settings, key, &ignored),
             *found = params_key_value(&filled, key, &ignored);
        if (given && found && strcmp(given, found) != 0)
            log_info("all steps share %s = %s", params_key_name(key), found);
        free(given);
        free(found);
    }
}

/* Waiting here prints a fall-back to the CPU once, not for every step. */
static bool publish(Series *series, Error *error) {
    if (!series_folder_publish(series->folder, &series->values, error)) return false;
    log_shared_values(series);
    series_folder_report_doubts(series->folder);
    return series_folder_is_complete(series->folder) || devices_wait(&series->run.resources->devices, error);
}

/* Shards take whole steps. Where they outnumber the steps and the format lets them, several share each step. */
static void take_share(Series *series) {
    const Shard *shard = &series->run.command->shard;
    const int64_t steps = series->steps.count, shards = shard->count, index = shard->index;
    series->shard = *shard;
    series->shard.given = shards > steps && volume_format(series->run.settings.output.format)->takes_shards;
    if (series->shard.given) {
        const int64_t step = ((index + 1) * steps - 1) / shards, first = step * shards / steps;
        series->own = (Span){(int)step, (int)step + 1};
        series->shard.index = (int)(index - first);
        series->shard.count = (int)((step + 1) * shards / steps - first);
    } else {
        series->own = (Span){(int)(index * steps / shards), (int)((index + 1) * steps / shards)};
        series->shard.index = 0;
        series->shard.count = 1;
    }
    while (span_length(series->own) > 0 && series->steps.list[series->own.first].left_out) series->own.first++;
}

/* A dry run has not removed the steps that a real one would have. */
static bool drive_step(Series *series, int number, Run *run, Error *error) {
    Command command = *run->command;
    command.shard = series->shard;
    run->command = &command;
    run->shared = &series->values;
    run->shared_range = NULL;
    run->kept = &series->kept[number];
    run->brief = number > series->own.first;
    Settings *settings = &run->settings;
    auto_values_fill_in(&series->values, settings);
    settings->output.overwrite |= command.dry_run && command.restart;
    settings->input.is_time_step = true;
    series_folder_report_doubts(series->folder);
    RunResult result;
    if (!time_step_settings(&series->steps, number, settings, error) ||
        !drive_one(run, series->scan, &TO_VOLUME, &result, error))
        return false;
    series->bytes += result.bytes;
    return true;
}

/* Bad views spoil only their own step, so the others go on. */
static bool run_step(void *context, int index, Run *run, Error *error) {
    Series *series = context;
    const int number = series->own.first + index;
    TimeStep *step = &series->steps.list[number];
    const FileName name = time_step_name(number);
    if (step->left_out) return true;
    const bool ok = log_begin_part(name.text, error) && drive_step(series, number, run, error);
    log_end_part();
    for (int i = 0; finding_at(i); i++) step->found[finding_at(i)->code] = true;
    step->complete = ok;
    if (ok) return true;
    step->failure = error->status;
    error_prefix(error, "%s", name.text);
    if (error->status != STATUS_INPUT) return false;
    if (atomic_fetch_add(&series->bad_steps, 1) == 0)
        series->bad_input = *error;
    else
        log_error(error);
    return true;
}

/* A small step spends much of its time filling and draining the pipeline, which other pipelines can use. But a cap that
 * was given would have to be shared, and the memory of an alignment is not known in advance. */
static bool overlaps_steps(const Series *series) {
    const Settings *settings = &series->run.settings;
    return series->concurrency.at_once > 2 && step_pixels(series) * series->scan->rows <= SMALL_STEP_PIXELS &&
           settings->reconstruction.method == METHOD_FBP && !settings->geometry.align && !settings->run.host_memory &&
           !settings->run.gpu_memory;
}

static bool run_steps(Series *series, Error *error) {
    Run model = series->run;
    model.is_last = false;
    const int count = span_length(series->own);
    if (overlaps_steps(series)) series->concurrency.pipelines = min_int(count, MOST_PIPELINES);
    const bool ok = concurrent_run(&model, &series->concurrency, count, run_step, series, error);
    if (series->bad_steps > 0 && !ok) log_error(&series->bad_input);
    if (series->bad_steps > 0 && ok) *error = series->bad_input;
    return ok && series->bad_steps == 0;
}

/* One view is only the end of the last turn. */
static void report_left_over(const TimeSteps *steps) {
    const int count = steps->left_over_count;
    if (count > 0)
        finding_report(
            (Finding){.code = FINDING_VIEWS_LEFT_OUT,
                      .views = steps->left_over,
                      .view_count = count,
                      .plain_warning = count > 1},
            "%d view%s left over, from view %d on, and %s no whole time step; input.views and input.time_stride_views "
            "choose where the steps lie",
            count, count == 1 ? " is" : "s are", steps->left_over[0], count == 1 ? "makes" : "make");
}

static void sum_up(const Series *series, RunResult *result) {
    result->values = series->values;
    result->complete = series_folder_is_complete(series->folder);
    result->has_report = !series->run.command->dry_run && series_folder_has_report(series->folder);
    for (const TimeStep *step = series->steps.list; step < series->steps.list + series->steps.count; step++)
        for (FindingCode code = 0; code < FINDING_CODES; code++) result->found[code] |= step->found[code];
    batch_table_log_steps(series->steps.list, series->steps.count, series->run.command->dry_run);
    if (result->has_report) log_info("the steps are listed in %s/report.html", series->run.settings.output.path);
}

/* After a failure too, the record says which steps are complete. */
static bool reconstruct(Series *series, RunResult *result, Error *error) {
    const Run *run = &series->run;
    const int count = series->steps.count;
    const bool computed = run_steps(series, error);
    if (computed && run->command->dry_run)
        printf("time steps   %d of %d, each like the one above, with %s of volumes in all\n", span_length(series->own),
               count, format_bytes(series->bytes).text);
    if (run->is_last) devices_begin_closing(&run->resources->devices);
    report_left_over(&series->steps);
    Error later;
    const bool finished = run->command->dry_run || series_folder_finish(series->folder, computed ? error : &later);
    if (finished) sum_up(series, result);
    return computed && finished;
}

static Series *create(const Run *start, RunResult *result, Error *error) {
    *result = (RunResult){0};
    Series *series = allocate(1, sizeof *series, error);
    if (series) series->run = *start;
    return series;
}

static void destroy(Series *series) {
    concurrency_release(&series->concurrency);
    series_folder_close(series->folder);
    for (int i = 0; series->kept && i < series->steps.count; i++) examination_destroy(series->kept[i].examination);
    input_destroy(series->run.input);
    scan_close(series->scan);
    heap_free(&series->heap);
    free(series);
}

bool series_reconstruct(const Run *start, RunResult *result, Error *error) {
    Series *series = create(start, result, error);
    if (!series) return false;
    bool ok = open_scan(series, error) && open_folder(series, error);
    if (ok) {
        log_info("%d time step%s, the first of views %s", series->steps.count, series->steps.count == 1 ? "" : "s",
                 time_step_views(series->steps.list).text);
        take_share(series);
    }
    ok = ok && find_values(series, result, error) && publish(series, error) && reconstruct(series, result, error);
    destroy(series);
    return ok;
}

/* A folder that refuses the series does so again in its own time. */
bool series_find_values(const Run *start, RunResult *result, Error *error) {
    Series *series = create(start, result, error);
    if (!series) return false;
    bool ok = open_scan(series, error);
    if (ok) open_folder(series, error);
    ok = ok && find_values(series, result, error);
    result->values = series->values;
    destroy(series);
    return ok;
}
