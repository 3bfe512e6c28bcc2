#include "volume/claim.h"

#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "params/params.h"
#include "scan/read.h"
#include "volume/identity.h"
#include "volume/record_findings.h"
#include "volume/shift_files.h"
#include "volume/space.h"
#include "volume/step_folders.h"

/* The text of recon.ini, with the published values, which may be another process's. */
static bool format_parameters(const Settings *resolved, const AutoValues *values, Bytes *text, Error *error) {
    Settings *settings = allocate(1, sizeof *settings, error);
    if (!settings) return false;
    *settings = *resolved;
    auto_values_fill_in(values, settings);
    text->data = params_format(settings, error);
    text->size = text->data ? (int64_t)strlen(text->data) : 0;
    free(settings);
    return text->data != NULL;
}

/* The record stays until the last of its files has gone, so a kill at any point leaves a run that is merely unfinished.
 * recon.ini stays if it would come back the same: it may be the file that is being run. */
static bool discard(const Folder *folder, Record *record, Bytes new_text, Error *error) {
    log_info("removing the earlier result from %s", folder->path);
    record->complete = false;
    return record_save(folder, record, error) && step_folders_remove(folder, record, error) &&
           ownership_remove_files(folder, record, error) &&
           (identity_has_parameter_text(record, new_text) || folder_remove(folder, PARAMETERS_NAME, error));
}

/* `earlier` may be NULL. */
static bool put_files(const Folder *folder, Record *earlier, Record *record, const Settings *resolved, Error *error) {
    Bytes text = {0};
    const bool ok = format_parameters(resolved, &record->values, &text, error) &&
                    (!earlier || discard(folder, earlier, text, error)) &&
                    identity_note_parameter_text(record, text, error) && record_save(folder, record, error) &&
                    (folder_has(folder, PARAMETERS_NAME) || folder_put(folder, PARAMETERS_NAME, text, error));
    free(text.data);
    return ok;
}

bool claim_restore_parameters(const Folder *folder, Record *record, const Settings *resolved, Error *error) {
    return folder_has(folder, PARAMETERS_NAME) || put_files(folder, NULL, record, resolved, error);
}

/* The first record already has what only this process knows, such as its doubt of the centre that it found. */
static bool make_record(const OutputRequest *request, const AutoValues *values, const RunIntent *intent, Record *record,
                        Error *error) {
    json_t *identity = identity_describe(request, intent->resolved, values, error);
    return identity && record_create(record, &request->settings->output, values, identity, error) &&
           record_add_findings(record, 0, error) && record_add_measurements(record, intent->scan, error) &&
           record_add_shifts(record, intent->shifts, error);
}

static bool check_storage(const Folder *folder, const OutputRequest *request, const RunIntent *intent,
                          const Record *earlier, const Record *record, Error *error) {
    const Volume volume = record_volume(record, &request->settings->output, &intent->shape);
    Store store;
    const bool ok = store_open(&store, record->format, folder, &volume, error) &&
                    ownership_check_names(&store, earlier, error) &&
                    space_check(&store, intent->slices, earlier, request->dry_run, error);
    store_close(&store);
    return ok;
}

bool claim_folder(const Folder *folder, const OutputRequest *request, const Decision *decision,
                  const AutoValues *values, const RunIntent *intent, Record *record, Error *error) {
    Record earlier = *record;
    *record = (Record){0};
    bool ok = scan_check_unchanged(request->scan, error) && make_record(request, values, intent, record, error) &&
              step_folders_check(folder, &earlier, error) &&
              (intent->shape.slices == 0 || check_storage(folder, request, intent, &earlier, record, error));
    if (ok && decision->reason) log_info("%s is computed again from the start: %s", folder->path, decision->reason);
    if (ok && !request->dry_run)
        ok = put_files(folder, earlier.json ? &earlier : NULL, record, intent->resolved, error);
    record_free(&earlier);
    return ok;
}
