#include "volume/ownership.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "volume/formats/formats.h"
#include "volume/identity.h"
#include "volume/inputs.h"
#include "volume/report.h"
#include "volume/shift_files.h"
#include "volume/subfolders.h"

enum { STAT_BLOCK_BYTES = 512 };

/* A run writes no file of the volume before its record has the shape, so until then none is its own. */
static bool is_owned(const char *name, const void *context) {
    const Record *record = context;
    return record->json && record->shape.slices > 0 &&
           (volume_format_writes(record->format, &record->shape, name) ||
            (record_has_shifts(record) && is_shift_file(name)));
}

/* With all that is in the folders which this format makes. It may be NULL. Call listing_free() either way. */
static bool list_files(const Folder *folder, const VolumeFormat *format, Listing *listing, Error *error) {
    const NameTest makes_folder = format ? format->methods->makes_folder : NULL;
    return folder_list(folder, listing, error) &&
           (!makes_folder || subfolders_list(folder, makes_folder, format, listing, error));
}

static bool is_leftover(const char *name, const void *record) {
    return is_owned(name, record) &&
           (name_ends_with(name, PARTIAL_ENDING) || strcmp(name, JOURNAL_NAME) == 0 || strcmp(name, COUNTS_NAME) == 0);
}

typedef struct {
    const Record *record;
    const VolumeFormat *format;
    bool aligns;
} RunFiles;

static bool may_be_replaced(const char *name, const void *context) {
    const RunFiles *files = context;
    return is_owned(name, files->record) || volume_format_writes(files->format, NULL, name) ||
           (files->aligns && is_shift_file(name)) || strcmp(name, PARAMETERS_NAME) == 0 ||
           strcmp(name, RECORD_NAME) == 0;
}

static const VolumeFormat *format_asked_for(const Settings *settings) {
    return volume_format_holding(volume_format(settings->output.format), settings->output.content);
}

static bool check_inputs(const Folder *folder, const Settings *settings, const Record *record, Error *error) {
    const VolumeFormat *format = format_asked_for(settings);
    const FileName first = numbered_name(&format->voxel_files, 0);
    return inputs_check_apart(
        settings, folder, may_be_replaced,
        &(RunFiles){.record = record, .format = format, .aligns = settings->geometry.align != ALIGN_NONE}, first.text,
        error);
}

static bool refuse_foreign(const Folder *folder, const char *name, Error *error) {
    return FAIL(error, STATUS_USAGE,
                "%s/%s exists, and no " RECORD_NAME " there shows it to be recon's, so it is not overwritten; move it "
                "away, or set another output.path",
                folder->path, name);
}

static bool check_listing(const Folder *folder, const Listing *listing, const VolumeFormat *format,
                          const VolumeShape *shape, const Record *earlier, Error *error) {
    for (int i = 0; i < listing->count; i++) {
        const char *name = listing->entries[i]->d_name;
        if (volume_format_writes(format, shape, name) && !is_owned(name, earlier))
            return refuse_foreign(folder, name, error);
    }
    return true;
}

bool ownership_check_names(const Store *store, const Record *earlier, Error *error) {
    const Folder *folder = store->folder;
    Listing listing;
    const bool ok = list_files(folder, store->format, &listing, error) &&
                    check_listing(folder, &listing, store->format, &store->volume.shape, earlier, error);
    listing_free(&listing);
    return ok;
}

static bool refuse_scan(const Folder *folder, const char *input, const Record *record, const Comparison *comparison,
                        Error *error) {
    const char *earlier = identity_input_path(record);
    const bool same_path = strcmp(earlier, input) == 0;
    return FAIL(
        error, STATUS_USAGE,
        "%s holds the result of another scan: its input was %s, %s%s%s%s. Another scan's result is never "
        "replaced; set another output.path, or remove the folder",
        folder->path, earlier, same_path ? "which now gives different data" : "whose data differ from those of ",
        same_path ? "" : input, comparison->differences[0] ? "; also different: " : "", comparison->differences);
}

bool ownership_is_whole(const Folder *folder, const OutputRequest *request, const Record *record, bool *whole,
                        Error *error) {
    *whole = false;
    if (!record->complete) return true;
    const int slices = record->shape.slices;
    const Volume volume = record_volume(record, &request->settings->output, &record->shape);
    Store store;
    const bool ok = store_open(&store, record->format, folder, &volume, error) &&
                    store_check(&store, 0, slices, request->pool, error);
    *whole = ok && store_count(&store, 0, slices, SLICE_MISSING) == 0;
    store_close(&store);
    return ok;
}

/* For a record of this scan and these parameters. Files with other times are taken for a copy if they are at another
 * path, or if shards are at work, each of which may have staged its own. */
static bool decide_to_resume(const Folder *folder, const OutputRequest *request, const Record *record,
                             Decision *decision, Error *error) {
    const Settings *settings = request->settings;
    if (settings->output.overwrite && identity_input_touched(record, request->scan) &&
        (record->complete || !request->sharded) && strcmp(identity_input_path(record), settings->input.path) == 0) {
        *decision = (Decision){FOLDER_REPLACE, "its input has been written again"};
        return true;
    }
    bool same = false, whole = false;
    if (!identity_same_arithmetic(record, request, &same, error) ||
        (!same && !ownership_is_whole(folder, request, record, &whole, error)))
        return false;
    if (same)
        decision->ownership = FOLDER_RESUME;
    else if (whole)
        *decision = (Decision){FOLDER_FINISHED, "a recon with another arithmetic made it; --restart computes it again"};
    else
        *decision = (Decision){FOLDER_REPLACE, "it is unfinished, and was begun by a recon with another arithmetic"};
    return true;
}

static bool decide(const Folder *folder, const OutputRequest *request, const Record *record, Decision *decision,
                   Error *error) {
    *decision = (Decision){.ownership = record->json ? FOLDER_REPLACE : FOLDER_VACANT};
    if (!record->json) return true;
    Comparison comparison;
    if (!identity_compare(record, request, &comparison, error)) return false;
    const bool differs = comparison.differences[0] != '\0';
    if (!comparison.same_scan) return refuse_scan(folder, request->settings->input.path, record, &comparison, error);
    if (differs && !request->settings->output.overwrite)
        return FAIL(error, STATUS_USAGE,
                    "%s holds a run with other parameters: %s. Set output.overwrite = yes to replace it, or set "
                    "another output.path",
                    folder->path, comparison.differences);
    return differs || request->restart || decide_to_resume(folder, request, record, decision, error);
}

/* Whether a new run would harm a file that is not recon's own. */
static bool check_foreign_files(const Folder *folder, const Settings *settings, const Listing *listing,
                                Bytes parameter_text, const Record *record, Error *error) {
    if (parameter_text.data && !record->json) return refuse_foreign(folder, PARAMETERS_NAME, error);
    if (parameter_text.data && !identity_has_parameter_text(record, parameter_text))
        return FAIL(error, STATUS_USAGE,
                    "%s/" PARAMETERS_NAME " has been edited, and a new run there would overwrite it; move it out of "
                    "the folder, or set another output.path",
                    folder->path);
    for (int i = 0; settings->geometry.align && i < listing->count; i++) {
        const char *name = listing->entries[i]->d_name;
        if (is_shift_file(name) && !is_owned(name, record)) return refuse_foreign(folder, name, error);
    }
    const VolumeFormat *format = format_asked_for(settings);
    /* Which further slice files would be in the way shows only with the shape, in ownership_check_names(). */
    if (record->json && record->format == format) return true;
    return check_listing(folder, listing, format, NULL, record, error);
}

bool ownership_decide(const Folder *folder, const OutputRequest *request, Record *record, Decision *decision,
                      Error *error) {
    /* A record is written before its files and read after them. So another shard's files never seem ownerless. */
    Listing listing;
    Bytes text = {0};
    const bool ok = folder_list(folder, &listing, error) && folder_read(folder, PARAMETERS_NAME, &text, error) &&
                    record_load(folder, record, error) && check_inputs(folder, request->settings, record, error) &&
                    decide(folder, request, record, decision, error) &&
                    (decision->ownership == FOLDER_RESUME || decision->ownership == FOLDER_FINISHED ||
                     check_foreign_files(folder, request->settings, &listing, text, record, error));
    listing_free(&listing);
    free(text.data);
    return ok;
}

bool ownership_may_write_report(const Folder *folder) {
    if (!folder_has(folder, REPORT_NAME)) return true;
    char head[256];
    int64_t size;
    Error unreadable;
    return folder_peek(folder, REPORT_NAME, (Bytes){head, sizeof head}, &size, &unreadable) &&
           memmem(head, sizeof head, REPORT_SIGNATURE, strlen(REPORT_SIGNATURE));
}

/* Files go from the top down, so a reader loses what describes the volume before any voxels. A folder that holds a
 * user's files stays. */
static bool remove_subfolders(const Folder *folder, const Record *record, Error *error) {
    const NameTest makes_folder = record->format->methods->makes_folder;
    if (!makes_folder || record->shape.slices == 0) return true;
    Listing listing;
    bool ok = list_files(folder, record->format, &listing, error);
    for (int i = 0; ok && i < listing.count; i++)
        if (is_owned(listing.entries[i]->d_name, record))
            ok = subfolder_remove(folder, listing.entries[i]->d_name, error);
    for (int i = listing.count - 1; ok && i >= 0; i--) {
        const char *name = listing.entries[i]->d_name;
        ok = !makes_folder(name, record->format) || unlinkat(folder->handle, name, AT_REMOVEDIR) == 0 ||
             errno == ENOTEMPTY || errno == ENOTDIR || errno == EBUSY || FOLDER_FAIL(folder, "remove", name, error);
    }
    listing_free(&listing);
    return ok;
}

bool ownership_remove_files(const Folder *folder, const Record *record, Error *error) {
    return remove_subfolders(folder, record, error) && folder_remove_matching(folder, is_owned, record, error) &&
           (!ownership_may_write_report(folder) || folder_remove(folder, REPORT_NAME, error));
}

bool ownership_count_bytes(const Folder *folder, const Record *record, int64_t *bytes, Error *error) {
    Listing listing;
    *bytes = 0;
    const bool ok = list_files(folder, record->format, &listing, error);
    for (int i = 0; ok && i < listing.count; i++) {
        const char *name = listing.entries[i]->d_name;
        struct stat status;
        if (is_owned(name, record) && fstatat(folder->handle, name, &status, AT_SYMLINK_NOFOLLOW) == 0)
            *bytes += (int64_t)status.st_blocks * STAT_BLOCK_BYTES;
    }
    listing_free(&listing);
    return ok;
}

bool ownership_tidy(const Folder *folder, const Record *record, Error *error) {
    return folder_remove(folder, partial_name(RECORD_NAME).text, error) &&
           folder_remove(folder, partial_name(PARAMETERS_NAME).text, error) &&
           folder_remove(folder, partial_name(REPORT_NAME).text, error) &&
           folder_remove_matching(folder, is_leftover, record, error);
}
