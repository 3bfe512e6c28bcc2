#include "volume/step_folders.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/io.h"
#include "base/json.h"
#include "base/log.h"
#include "volume/identity.h"
#include "volume/lock.h"
#include "volume/ownership.h"

/* A step without a record that recon can read has an empty one: the run of that step says what is in the way. */
typedef struct {
    Folder folder;
    Record record;
} StepFolder;

static bool open_step(const Folder *series, int number, StepFolder *step, Error *error) {
    *step = (StepFolder){.folder = {.handle = -1, .sync = series->sync}};
    return path_format(step->folder.path, error, "%s/%s", series->path, time_step_name(number).text) &&
           ((folder_open(&step->folder, error) && record_load(&step->folder, &step->record, error)) ||
            error->status == STATUS_USAGE);
}

static void close_step(StepFolder *step) {
    record_free(&step->record);
    folder_close(&step->folder);
}

bool step_folder_read(const Folder *series, int number, TimeStep *step, Error *error) {
    StepFolder opened;
    const bool ok = open_step(series, number, &opened, error);
    const json_t *findings = json_object_get(opened.record.json, "findings");
    step->complete = opened.record.complete;
    memset(step->found, 0, sizeof step->found);
    for (size_t i = 0; i < json_array_size(findings); i++)
        for (FindingCode code = 0; code < FINDING_CODES; code++)
            step->found[code] |= strcmp(text_or_empty(json_array_get(findings, i), "code"), finding_name(code)) == 0;
    close_step(&opened);
    return ok;
}

static const char *scan_of(const Record *record) {
    return text_or_empty(json_object_get(record->json, "input"), "views_fingerprint");
}

/* Another scan's result is never removed. */
static bool for_own_steps(const Folder *series, const Record *record, bool (*act)(StepFolder *step, Error *error),
                          Error *error) {
    const int count = (int)json_array_size(json_object_get(record->json, "steps"));
    bool ok = true;
    for (int number = 0; ok && number < count; number++) {
        StepFolder step;
        ok = open_step(series, number, &step, error) &&
             (strcmp(scan_of(&step.record), scan_of(record)) != 0 || act(&step, error));
        close_step(&step);
    }
    return ok;
}

static bool check_step(StepFolder *step, Error *error) {
    Bytes text = {0};
    const bool ok = lock_probe(&(Lock){.folder = &step->folder, .file = -1}, 0, 0, error) &&
                    folder_read(&step->folder, PARAMETERS_NAME, &text, error) &&
                    (!text.data || identity_has_parameter_text(&step->record, text) ||
                     FAIL(error, STATUS_USAGE,
                          "%s/" PARAMETERS_NAME " has been edited, and a new run would remove it with its time step; "
                          "move it out of the folder, or set another output.path",
                          step->folder.path));
    free(text.data);
    return ok;
}

bool step_folders_check(const Folder *series, const Record *record, Error *error) {
    return for_own_steps(series, record, check_step, error);
}

/* The record goes last, so a kill at any point leaves a step that is merely unfinished. */
static bool remove_step(StepFolder *step, Error *error) {
    const Folder *folder = &step->folder;
    step->record.complete = false;
    if (!record_save(folder, &step->record, error) || !ownership_remove_files(folder, &step->record, error) ||
        !ownership_tidy(folder, &step->record, error) || !folder_remove(folder, LOCK_NAME, error) ||
        !folder_remove(folder, PARAMETERS_NAME, error) || !folder_remove(folder, RECORD_NAME, error))
        return false;
    if (rmdir(folder->path) != 0) log_info("%s stays, with the files in it that are not recon's", folder->path);
    return true;
}

bool step_folders_remove(const Folder *series, const Record *record, Error *error) {
    return for_own_steps(series, record, remove_step, error);
}

bool step_folders_warn_of_others(const Folder *series, const TimeStep *steps, int count, Error *error) {
    Listing listing;
    if (!folder_list(series, &listing, error)) return false;
    int others = 0, first = 0;
    for (int i = 0; i < listing.count; i++) {
        const int number = number_in_name(TIME_STEP_NAMES, listing.entries[i]->d_name);
        if (number >= 0 && (number >= count || steps[number].left_out) && others++ == 0) first = number;
    }
    listing_free(&listing);
    char more[32] = "";
    if (others > 1) snprintf(more, sizeof more, " (and %d more)", others - 1);
    if (others)
        log_warning("%s/%s%s is no time step of this series, but may be taken for one; move it away", series->path,
                    time_step_name(first).text, more);
    return true;
}
