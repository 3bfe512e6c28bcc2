#include "volume/output.h"

#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/io.h"
#include "base/log.h"
#include "volume/formats/formats.h"
#include "volume/lock.h"
#include "volume/ownership.h"
#include "volume/preview.h"
#include "volume/store.h"

/* Room for the headers of containers, the journal, the record and the preview. */
enum { SMALL_FILE_BYTES = 1 << 20, SMALL_BYTES_PER_SLICE = 320 };

struct Output {
    OutputRequest request;
    Folder folder;
    Lock lock;
    Ownership ownership;
    Record record; /* as last read; others may change it while this process lacks the mutex */
    Store store;
    Preview *preview;
    int first, end;
    atomic_int written;
    bool made_record; /* this process made the first record in the folder */
};

static bool check_format(const OutputRequest *request, Error *error) {
    const VolumeFormat *format = volume_format(request->settings->output.format);
    if (!request->sharded || format->takes_shards) return true;
    return FAIL(error, STATUS_USAGE,
                "output.format = %s is a single file, which shards cannot share; with --shard use tiff or hdf5-parts",
                format->name);
}

static bool find_owner(Output *output, Error *error) {
    return ownership_decide(&output->folder, &output->request, &output->record, &output->ownership, error);
}

Output *output_open(const OutputRequest *request, Error *error) {
    Output *output = allocate(1, sizeof *output, error);
    if (!output) return NULL;
    output->request = *request;
    output->folder = (Folder){.handle = -1, .sync = request->settings->output.sync};
    output->lock = (Lock){.folder = &output->folder, .sharded = request->sharded, .file = -1};
    if (check_format(request, error) && path_format(output->folder.path, error, "%s", request->settings->output.path) &&
        folder_open(&output->folder, error) && find_owner(output, error) && lock_probe(&output->lock, 0, 0, error))
        return output;
    output_close(output);
    return NULL;
}

bool output_published_values(const Output *output, AutoValues *values) {
    if (output->ownership == FOLDER_RESUME) *values = output->record.values;
    return output->ownership == FOLDER_RESUME;
}

bool output_publish(Output *output, AutoValues *values, const Settings *resolved, Error *error) {
    if (output->request.dry_run) return true;
    if (!folder_create(&output->folder, error) || !lock_join(&output->lock, error) || !find_owner(output, error))
        return false;
    if (output->ownership != FOLDER_RESUME && !lock_require_alone(&output->lock, error)) return false;
    output->made_record = output->ownership == FOLDER_VACANT;
    if (!ownership_take(&output->folder, &output->request, output->ownership, values, resolved, &output->record, error))
        return false;
    lock_release_mutex(&output->lock);
    output->ownership = FOLDER_RESUME;
    *values = output->record.values;
    return true;
}

/* Acquires the mutex and reads the record as it is now. After a failure, output_close() releases it. */
static bool lock_record(Output *output, Error *error) {
    if (!lock_acquire_mutex(&output->lock, error) || !record_load(&output->folder, &output->record, error))
        return false;
    return output->record.json ||
           FAIL(error, STATUS_FAILED, "%s/" RECORD_NAME " was removed during the run; remove the folder and run again",
                output->folder.path);
}

static bool open_store(Output *output, const VolumeShape *shape, Error *error) {
    const OutputSettings *settings = &output->request.settings->output;
    const double *range = output->ownership == FOLDER_RESUME ? output->record.values.range : (double[]){NAN, NAN};
    const Volume volume = {
        .type = settings->type, .shape = *shape, .units = settings->units, .range = {range[0], range[1]}};
    return store_open(&output->store, volume_format(settings->format), &output->folder, &volume, error);
}

/* Whether an earlier process of this run has come as far as output_begin(). */
static bool was_begun(const Output *output) {
    return output->ownership == FOLDER_RESUME && output->record.shape.slices > 0;
}

static bool find_progress(Output *output, Pool *pool, Error *error) {
    const Volume *volume = &output->store.volume;
    if (!was_begun(output)) return ownership_check_names(&output->store, &output->record, error);
    const VolumeShape *now = &volume->shape, *then = &output->record.shape;
    if (now->slices == then->slices && now->height == then->height && now->width == then->width &&
        now->first_row == then->first_row && now->row_step == then->row_step)
        return store_check(&output->store, output->first, output->end, pool, error);
    return FAIL(error, STATUS_USAGE,
                "%s/" RECORD_NAME " describes %d slices of %d x %d from row %d, but this run has %d of %d x %d from "
                "row %d; use --restart, or set another output.path",
                output->folder.path, then->slices, then->width, then->height, then->first_row, now->slices, now->width,
                now->height, now->first_row);
}

static bool check_space(const Output *output, int missing, Error *error) {
    const Store *store = &output->store;
    const Folder *folder = &output->folder;
    int64_t reclaimed = store_count(store, output->first, output->end, SLICE_DAMAGED) * store->bytes_per_slice;
    if (output->ownership == FOLDER_REPLACE && !ownership_count_bytes(folder, &output->record, &reclaimed, error))
        return false;
    const int64_t needed = missing * store->bytes_per_slice, available = folder_free_bytes(folder);
    const int64_t margin = SMALL_FILE_BYTES + (int64_t)SMALL_BYTES_PER_SLICE * missing;
    if (output->request.dry_run)
        log_info("disk: %s needed in %s for %d slices; %s free", format_bytes(needed).text, folder->path, missing,
                 available == INT64_MAX ? "an unknown amount" : format_bytes(available).text);
    if (missing == 0) return true;
    if (needed + margin - reclaimed > available)
        return FAIL(error, STATUS_FAILED,
                    "not enough disk space in %s: %d slices need %s, and %s is free; free some space, set another "
                    "output.path, or choose a smaller output.type",
                    folder->path, missing, format_bytes(needed + margin).text, format_bytes(available).text);
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur >= (rlim_t)store->largest_file) return true;
    return FAIL(error, STATUS_FAILED,
                "cannot write %s/%s: File too large: it needs %s, and the file size limit is %s; raise it (ulimit -f)",
                folder->path, store->format->methods->locate(store, output->first).name.text,
                format_bytes(store->largest_file).text, format_bytes((int64_t)limit.rlim_cur).text);
}

/* The record changes first, so that it never calls a volume complete that is not. */
static bool prepare(Output *output, int missing, Error *error) {
    Record *record = &output->record;
    Store *store = &output->store;
    if (!was_begun(output) || (record->complete && missing > 0)) {
        record->shape = store->volume.shape;
        record->complete = false;
        if (!record_save(&output->folder, record, error)) return false;
    }
    if (missing == 0) return true;
    const int damaged = store_count(store, output->first, output->end, SLICE_DAMAGED);
    if (damaged > 0)
        log_warning("%d of the slices in %s had the wrong size, header or content, and are redone", damaged,
                    output->folder.path);
    return store->format->methods->prepare(store, output->first, output->end, error);
}

bool output_begin(Output *output, const VolumeShape *shape, int first, int end, Pool *pool, Error *error) {
    const bool dry_run = output->request.dry_run;
    output->first = first;
    output->end = end;
    if (!open_store(output, shape, error)) return false;
    if (dry_run ? !lock_probe(&output->lock, first, end, error)
                : !lock_slices(&output->lock, first, end, error) || !lock_record(output, error))
        return false;
    if (!find_progress(output, pool, error)) return false;
    const int missing = store_count(&output->store, first, end, SLICE_MISSING);
    if (missing < end - first)
        log_info("resuming: %d of %d slices are already in %s", end - first - missing, end - first,
                 output->folder.path);
    if (!check_space(output, missing, error)) return false;
    if (dry_run) return true;
    output->preview = preview_create(&output->store, error);
    if (!output->preview || !prepare(output, missing, error)) return false;
    lock_release_mutex(&output->lock);
    return true;
}

bool output_has_slice(const Output *output, int slice) {
    return store_has(&output->store, slice);
}

int output_depth(const Output *output) {
    return volume_format(output->request.settings->output.format)->depth;
}

int64_t output_strip_bytes(const Output *output) {
    return output->store.format->methods->strip_bytes;
}

/* Shows each strip to the preview on its way to the store. */
typedef struct {
    Preview *preview;
    Span block;
    Strips *strips;
} PreviewTap;

static bool fetch_for_preview(void *source, Strip *strip, Error *error) {
    const PreviewTap *tap = source;
    if (!strips_advance(tap->strips, error)) return false;
    *strip = tap->strips->current;
    preview_note(tap->preview, tap->block, *strip);
    return true;
}

bool output_write(Output *output, Span slices, Strips *strips, int64_t clipped, Error *error) {
    Store *store = &output->store;
    if (store_has(store, slices.first)) return true;
    preview_note(output->preview, slices, strips->current);
    PreviewTap tap = {.preview = output->preview, .block = slices, .strips = strips};
    Strips tapped = {.current = strips->current, .fetch = fetch_for_preview, .source = &tap};
    if (!store->format->methods->write(store, slices, &tapped, clipped, error)) return false;
    for (int slice = slices.first; slice < slices.end; slice++)
        store->states[slice] = slice == slices.first ? clipped : 0;
    output->written += span_length(slices);
    return true;
}

static void count_clipped(Output *output) {
    const Volume *volume = &output->store.volume;
    const int64_t counted = store_clipped(&output->store);
    if (counted >= 0) output->record.clipped = counted;
    const int64_t clipped = output->record.clipped;
    const double voxels = (double)volume->shape.slices * volume->shape.height * volume->shape.width;
    if (clipped > 0)
        log_warning("%lld voxels (%.2g%%) lay outside the range %g to %g and were clipped; a wider output.range keeps "
                    "them",
                    (long long)clipped, 100 * (double)clipped / voxels, volume->range[0], volume->range[1]);
}

static bool complete_volume(Output *output, Pool *pool, Error *error) {
    Store *store = &output->store;
    if (store->format->methods->seal && !store->format->methods->seal(store, error)) return false;
    if (!output->record.complete) count_clipped(output);
    return (output->record.complete && folder_has(&output->folder, PREVIEW_NAME)) ||
           preview_save(output->preview, pool, error);
}

bool output_finish(Output *output, const RunReport *report, Pool *pool, Error *error) {
    if (output->request.dry_run) return true;
    Store *store = &output->store;
    Record *record = &output->record;
    const int slices = store->volume.shape.slices;
    if (!lock_record(output, error) || !store_check(store, 0, slices, pool, error)) return false;
    const int lost = store_count(store, output->first, output->end, SLICE_MISSING);
    if (lost > 0)
        return FAIL(error, STATUS_FAILED,
                    "%d slices in %s were removed or changed during the run; the same command writes them again", lost,
                    output->folder.path);
    const int missing = store_count(store, 0, slices, SLICE_MISSING);
    if (missing == 0 && !complete_volume(output, pool, error)) return false;
    if (missing > 0)
        log_info("%s still lacks %d of %d slices, from other shards", output->folder.path, missing, slices);
    if (!record->complete || missing > 0 || output->written > 0) {
        record->complete = missing == 0;
        if (!record_add_process(record, report, output->first, output->end, output->written, error) ||
            !record_save(&output->folder, record, error))
            return false;
    }
    if (record->complete && !ownership_tidy(&output->folder, record, error)) return false;
    lock_release_mutex(&output->lock);
    return true;
}

/* A first run that ends before it has begun to write takes its record back, so that the folder is free for a run with
 * other parameters: those that the message about a full disk suggests, for one. */
static void withdraw(Output *output) {
    Error ignored;
    if (output->made_record && output->record.shape.slices == 0 && lock_acquire_mutex(&output->lock, &ignored) &&
        lock_require_alone(&output->lock, &ignored) && record_load(&output->folder, &output->record, &ignored) &&
        output->record.shape.slices == 0 && folder_remove(&output->folder, PARAMETERS_NAME, &ignored))
        unlinkat(output->folder.handle, RECORD_NAME, 0);
}

void output_close(Output *output) {
    if (!output) return;
    withdraw(output);
    preview_destroy(output->preview);
    store_close(&output->store);
    lock_leave(&output->lock);
    record_free(&output->record);
    folder_close(&output->folder);
    free(output);
}
