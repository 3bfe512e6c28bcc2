#include "volume/series_folder.h"

#include <stdlib.h>
#include <string.h>

#include "base/io.h"
#include "base/json.h"
#include "base/log.h"
#include "volume/claim.h"
#include "volume/lock.h"
#include "volume/record_findings.h"
#include "volume/report.h"
#include "volume/step_folders.h"

struct SeriesFolder {
    OutputRequest request;
    Folder folder;
    Lock lock;
    Decision decision;
    Record record;
    TimeStep *steps;
    int count;
    bool made_record; /* this process made the first record in the folder */
    bool read_only;   /* the series is complete, and the folder cannot be written */
    int opening_warnings;
};

static bool no_arithmetic(void *context, const AutoValues *values, char text[ARITHMETIC_BYTES], Error *error) {
    (void)context, (void)values, (void)error;
    text[0] = '\0';
    return true;
}

static bool decide(SeriesFolder *series, Error *error) {
    return ownership_decide(&series->folder, &series->request, &series->record, &series->decision, error);
}

static bool is_resumed(const SeriesFolder *series) {
    return series->decision.ownership == FOLDER_RESUME;
}

bool series_folder_is_complete(const SeriesFolder *series) {
    return series->record.complete;
}

SeriesFolder *series_folder_open(const OutputRequest *request, TimeStep *steps, int count, Error *error) {
    SeriesFolder *series = allocate(1, sizeof *series, error);
    if (!series) return NULL;
    Folder *folder = &series->folder;
    *series = (SeriesFolder){.request = *request,
                             .folder = {.handle = -1, .sync = request->settings->output.sync},
                             .lock = {.folder = folder, .sharded = request->sharded, .file = -1},
                             .steps = steps,
                             .count = count,
                             .opening_warnings = log_warning_count()};
    series->request.arithmetic = no_arithmetic;
    if (path_format(folder->path, error, "%s", request->settings->output.path) && folder_open(folder, error) &&
        decide(series, error) &&
        ((is_resumed(series) && series->record.complete) || folder_check_writable(folder, error)) &&
        lock_probe(&series->lock, 0, 0, error))
        return series;
    series_folder_close(series);
    return NULL;
}

bool series_folder_published_values(const SeriesFolder *series, AutoValues *values) {
    if (is_resumed(series)) *values = series->record.values;
    return is_resumed(series);
}

static json_t *pack_step(const TimeStep *step, int number) {
    json_t *codes = json_array();
    int failures = 0;
    for (FindingCode code = 0; code < FINDING_CODES; code++)
        if (step->found[code]) failures += json_array_append_new(codes, json_string(finding_name(code))) != 0;
    json_t *packed =
        json_pack("{s:s, s:s, s:b, s:b, s:o}", "name", time_step_name(number).text, "views", time_step_views(step).text,
                  "left_out", step->left_out, "complete", step->complete, "findings", codes);
    if (failures == 0) return packed;
    json_decref(packed);
    return NULL;
}

/* A complete folder may be another run's. It counts once a process of the series has been through it, until one is
 * refused there. */
static bool read_step(const SeriesFolder *series, int number, Error *error) {
    TimeStep *step = &series->steps[number];
    const json_t *listed = json_array_get(json_object_get(series->record.json, "steps"), (size_t)number);
    const bool accepted =
        step->failure != STATUS_USAGE && (step->complete || json_is_true(json_object_get(listed, "complete")));
    if (!step->left_out && !step_folder_read(&series->folder, number, step, error)) return false;
    step->complete &= accepted;
    return true;
}

/* Changes the record only in memory. */
static bool read_steps(SeriesFolder *series, Error *error) {
    json_t *list = json_array();
    bool ok = true, complete = true;
    for (int number = 0; ok && number < series->count; number++) {
        const TimeStep *step = &series->steps[number];
        ok = read_step(series, number, error) &&
             (json_array_append_new(list, pack_step(step, number)) == 0 || RECORD_FAIL(error));
        complete &= step->left_out || step->complete;
    }
    series->record.complete = ok && complete;
    return json_object_set_new(series->record.json, "steps", list) == 0 ? ok : RECORD_FAIL(error);
}

static bool claim(SeriesFolder *series, const AutoValues *values, Error *error) {
    const OutputRequest *request = &series->request;
    Settings resolved = *request->stated;
    auto_values_fill_in(values, &resolved);
    if (is_resumed(series))
        return request->dry_run || claim_restore_parameters(&series->folder, &series->record, &resolved, error);
    series->made_record = series->decision.ownership == FOLDER_VACANT && !request->dry_run;
    return (request->dry_run || lock_require_alone(&series->lock, error)) &&
           claim_folder(&series->folder, request, &series->decision, values, &(RunIntent){.resolved = &resolved},
                        &series->record, error);
}

/* The record lists the steps before any has a folder, so that a later run knows which are its to remove. */
bool series_folder_publish(SeriesFolder *series, AutoValues *values, Error *error) {
    Record *record = &series->record;
    if (series->request.dry_run) return claim(series, values, error);
    if (!folder_create(&series->folder, error)) return false;
    if (!lock_join(&series->lock, error))
        return series->read_only = series->lock.file < 0 && is_resumed(series) && record->complete;
    if (!decide(series, error) || !claim(series, values, error) || !read_steps(series, error) ||
        !record_save(&series->folder, record, error))
        return false;
    lock_release_mutex(&series->lock);
    *values = record->values;
    return true;
}

void series_folder_report_doubts(const SeriesFolder *series) {
    const json_t *findings = json_object_get(series->record.json, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++)
        for (FindingCode code = 0; finding_is_warning(code); code++)
            if (strcmp(text_or_empty(json_array_get(findings, i), "code"), finding_name(code)) == 0)
                finding_report((Finding){.code = code}, "%s", text_or_empty(json_array_get(findings, i), "message"));
}

static bool update(SeriesFolder *series, Error *error) {
    const Folder *folder = &series->folder;
    Record *record = &series->record;
    if (!lock_acquire_mutex(&series->lock, error) || !record_load(folder, record, error)) return false;
    if (!record->json)
        return FAIL(error, STATUS_FAILED, "%s/" RECORD_NAME " was removed during the run; run again", folder->path);
    if (!read_steps(series, error) || !record_add_findings(record, series->opening_warnings, error) ||
        !record_pack(record, error))
        return false;
    const bool report = record->complete && (record_has_changed(record) || !folder_has(folder, REPORT_NAME)) &&
                        ownership_may_write_report(folder);
    if ((report && !report_save(folder, record->json, NULL, NULL, error)) || !record_save(folder, record, error) ||
        (record->complete && !ownership_tidy(folder, record, error)))
        return false;
    lock_release_mutex(&series->lock);
    return true;
}

bool series_folder_finish(SeriesFolder *series, Error *error) {
    return (series->read_only ? read_steps(series, error) : update(series, error)) &&
           step_folders_warn_of_others(&series->folder, series->steps, series->count, error);
}

bool series_folder_has_report(const SeriesFolder *series) {
    const Folder *folder = &series->folder;
    return series->record.complete && folder_has(folder, REPORT_NAME) && ownership_may_write_report(folder);
}

static bool has_begun(const SeriesFolder *series) {
    for (int number = 0; number < series->count; number++) {
        char name[sizeof(FileName) + sizeof RECORD_NAME];
        snprintf(name, sizeof name, "%s/" RECORD_NAME, time_step_name(number).text);
        if (folder_has(&series->folder, name)) return true;
    }
    return false;
}

/* A first run that ends before any step has begun takes its record back, so that the folder is free for a run with
 * other parameters. */
static bool withdraw(const SeriesFolder *series, Error *error) {
    return lock_acquire_mutex(&series->lock, error) && lock_require_alone(&series->lock, error) && !has_begun(series) &&
           folder_remove(&series->folder, PARAMETERS_NAME, error) && folder_remove(&series->folder, RECORD_NAME, error);
}

void series_folder_close(SeriesFolder *series) {
    if (!series) return;
    Error ignored;
    if (series->made_record && series->record.stored && !series->record.complete) withdraw(series, &ignored);
    lock_leave(&series->lock);
    record_free(&series->record);
    folder_close(&series->folder);
    free(series);
}
