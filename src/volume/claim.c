#include "volume/claim.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/log.h"
#include "params/params.h"
#include "volume/identity.h"
#include "volume/inputs.h"

enum { STAT_BLOCK_BYTES = 512 };

/* A record vouches for no volume file until it has a shape. */
static bool is_owned(const char *name, const void *context) {
    const Record *record = context;
    return record->json && record->shape.slices > 0 && name_is_written(name, record->format, &record->shape);
}

static bool is_leftover(const char *name, const void *record) {
    return is_owned(name, record) && (name_is_partial(name) || strcmp(name, JOURNAL_NAME) == 0);
}

typedef struct {
    const Record *record;
    OutputFormat format;
} Reach;

static bool is_in_reach(const char *name, const void *context) {
    const Reach *reach = context;
    return is_owned(name, reach->record) || name_is_written(name, reach->format, NULL) ||
           strcmp(name, PARAMETERS_NAME) == 0 || strcmp(name, RECORD_NAME) == 0;
}

static bool check_inputs(const Folder *folder, const Settings *settings, const Record *record, Error *error) {
    const OutputFormat format = settings->output.format;
    const FileName first = voxel_file_name(format, 0);
    return inputs_check_apart(settings, folder, is_in_reach, &(Reach){record, format}, first.text, error);
}

static bool refuse_foreign(const Folder *folder, const char *name, Error *error) {
    return FAIL(error, STATUS_USAGE,
                "%s/%s exists, and no " RECORD_NAME " there shows it to be recon's, so it is not overwritten; move it "
                "away, or set another output.path",
                folder->path, name);
}

static bool check_listing(const Folder *folder, const Listing *listing, OutputFormat format, const VolumeShape *shape,
                          const Record *earlier, Error *error) {
    for (int i = 0; i < listing->count; i++) {
        const char *name = listing_name(listing, i);
        if (name_is_written(name, format, shape) && !is_owned(name, earlier))
            return refuse_foreign(folder, name, error);
    }
    return true;
}

bool claim_check_names(const Folder *folder, const Volume *volume, const Record *earlier, Error *error) {
    Listing listing;
    const bool ok = folder_list(folder, &listing, error) &&
                    check_listing(folder, &listing, volume->format, &volume->shape, earlier, error);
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

static bool decide(const Folder *folder, const OutputRequest *request, const Record *record, Claim *claim,
                   Error *error) {
    *claim = CLAIM_VACANT;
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
    *claim = differs || request->restart ? CLAIM_REPLACE : CLAIM_RESUME;
    return true;
}

/* Whether a new run would harm a file that is not recon's own. */
static bool check_bystanders(const Folder *folder, OutputFormat format, const Listing *listing, Bytes parameter_text,
                             const Record *record, Error *error) {
    if (parameter_text.data && !record->json) return refuse_foreign(folder, PARAMETERS_NAME, error);
    if (parameter_text.data && !identity_has_parameter_text(record, parameter_text))
        return FAIL(error, STATUS_USAGE,
                    "%s/" PARAMETERS_NAME " has been edited, and a new run there would overwrite it; move it out of "
                    "the folder, or set another output.path",
                    folder->path);
    /* Which further slice files would be in the way shows only with the shape, in claim_check_names(). */
    if (record->json && record->format == format) return true;
    return check_listing(folder, listing, format, NULL, record, error);
}

bool claim_examine(const Folder *folder, const OutputRequest *request, Record *record, Claim *claim, Error *error) {
    /* A record is written before its files and read after them. So another shard's files never seem ownerless. */
    Listing listing;
    Bytes text = {0};
    const bool ok = folder_list(folder, &listing, error) && folder_read(folder, PARAMETERS_NAME, &text, error) &&
                    record_load(folder, record, error) && check_inputs(folder, request->settings, record, error) &&
                    decide(folder, request, record, claim, error) &&
                    (*claim == CLAIM_RESUME ||
                     check_bystanders(folder, request->settings->output.format, &listing, text, record, error));
    listing_free(&listing);
    free(text.data);
    return ok;
}

/* The text of recon.ini, with the values that are settled: they may be another process's. */
static bool format_parameters(const Settings *resolved, const Settled *settled, Bytes *text, Error *error) {
    Settings *settings = allocate(1, sizeof *settings, error);
    if (!settings) return false;
    *settings = *resolved;
    if (!isnan(settled->center)) settings->geometry.center = settled->center;
    if (!isnan(settled->tv_weight)) settings->denoise.tv_weight = settled->tv_weight;
    if (!isnan(settled->range[0])) memcpy(settings->output.range, settled->range, sizeof settled->range);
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
    return record_save(folder, record, error) && folder_remove_matching(folder, is_owned, record, error) &&
           (identity_has_parameter_text(record, new_text) || folder_remove(folder, PARAMETERS_NAME, error));
}

bool claim_take(const Folder *folder, const OutputRequest *request, Claim claim, const Settled *settled,
                const Settings *resolved, Record *record, Error *error) {
    if (claim == CLAIM_RESUME && folder_has(folder, PARAMETERS_NAME)) return true;
    Bytes text = {0};
    bool ok = format_parameters(resolved, claim == CLAIM_RESUME ? &record->settled : settled, &text, error) &&
              (claim != CLAIM_REPLACE || discard(folder, record, text, error));
    if (ok && claim != CLAIM_RESUME) {
        json_t *identity = identity_describe(request, resolved, error);
        ok = identity && record_create(record, &request->settings->output, settled, identity, error);
    }
    ok = ok && identity_note_parameter_text(record, text, error) && record_save(folder, record, error) &&
         (folder_has(folder, PARAMETERS_NAME) || folder_put(folder, PARAMETERS_NAME, text, error));
    free(text.data);
    return ok;
}

bool claim_count_bytes(const Folder *folder, const Record *record, int64_t *bytes, Error *error) {
    Listing listing;
    *bytes = 0;
    if (!folder_list(folder, &listing, error)) return false;
    for (int i = 0; i < listing.count; i++) {
        const char *name = listing_name(&listing, i);
        struct stat status;
        if (is_owned(name, record) && fstatat(folder->handle, name, &status, AT_SYMLINK_NOFOLLOW) == 0)
            *bytes += (int64_t)status.st_blocks * STAT_BLOCK_BYTES;
    }
    listing_free(&listing);
    return true;
}

bool claim_tidy(const Folder *folder, const Record *record, Error *error) {
    return folder_remove(folder, partial_name(RECORD_NAME).text, error) &&
           folder_remove(folder, partial_name(PARAMETERS_NAME).text, error) &&
           folder_remove_matching(folder, is_leftover, record, error);
}
