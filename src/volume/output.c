#include "volume/output.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/io.h"
#include "base/log.h"
#include "scan/read.h"
#include "volume/claim.h"
#include "volume/formats/formats.h"
#include "volume/identity.h"
#include "volume/lock.h"
#include "volume/ownership.h"
#include "volume/preview.h"
#include "volume/record_findings.h"
#include "volume/report.h"
#include "volume/shift_files.h"
#include "volume/sinogram_facts.h"
#include "volume/space.h"

struct Output {
    OutputRequest request;
    Folder folder;
    Lock lock;
    Decision decision;
    Record record; /* as last read; others may change it while this process lacks the mutex */
    Store store;
    Preview *preview;
    Span slices; /* this process's */
    atomic_int written;
    atomic_int *rows_written; /* of each block's chunks */
    bool made_record;         /* this process made the first record in the folder */
    bool read_only;           /* the volume is whole, and the folder cannot be written */
    int opening_warnings;     /* those about the parameters and the scan's files, which only the first process stores */
};

static bool check_format(const OutputRequest *request, Error *error) {
    const VolumeFormat *format = volume_format(request->settings->output.format);
    if (!request->sharded || format->takes_shards) return true;
    return FAIL(
        error, STATUS_USAGE,
        "output.format = %s is a single file, which shards cannot share; with --shard use zarr, tiff or hdf5-parts",
        format->name);
}

static bool find_owner(Output *output, Error *error) {
    return ownership_decide(&output->folder, &output->request, &output->record, &output->decision, error);
}

static bool is_resumed(const Output *output) {
    return output->decision.ownership == FOLDER_RESUME || output->decision.ownership == FOLDER_FINISHED;
}

Output *output_open(const OutputRequest *request, Error *error) {
    Output *output = allocate(1, sizeof *output, error);
    if (!output) return NULL;
    Folder *folder = &output->folder;
    output->request = *request;
    output->opening_warnings = log_warning_count();
    *folder = (Folder){.handle = -1, .sync = request->settings->output.sync};
    output->lock = (Lock){.folder = folder, .sharded = request->sharded, .file = -1};
    if (check_format(request, error) && path_format(folder->path, error, "%s", request->settings->output.path) &&
        folder_open(folder, error) && find_owner(output, error) &&
        ((is_resumed(output) && output->record.complete) || folder_check_writable(folder, error)) &&
        lock_probe(&output->lock, 0, 0, error))
        return output;
    output_close(output);
    return NULL;
}

bool output_published_values(const Output *output, AutoValues *values) {
    if (is_resumed(output)) *values = output->record.values;
    return is_resumed(output);
}

void output_published_shifts(const Output *output, ViewShifts *shifts) {
    if (is_resumed(output)) record_copy_shifts(&output->record, shifts);
}

bool output_will_replace(const Output *output) {
    return output->decision.ownership == FOLDER_REPLACE;
}

static bool claim(Output *output, const AutoValues *values, const RunIntent *intent, Error *error) {
    output->made_record = output->decision.ownership == FOLDER_VACANT && !output->request.dry_run;
    return claim_folder(&output->folder, &output->request, &output->decision, values, intent, &output->record, error);
}

/* Where no lock file can be made, a volume that is whole needs none. */
static bool go_on_read_only(Output *output) {
    Error ignored;
    if (output->lock.file < 0 && is_resumed(output) &&
        ownership_is_whole(&output->folder, &output->request, &output->record, &output->read_only, &ignored))
        output->decision.ownership = FOLDER_FINISHED;
    return output->read_only;
}

bool output_publish(Output *output, AutoValues *values, const RunIntent *intent, Error *error) {
    Folder *folder = &output->folder;
    Record *record = &output->record;
    if (output->request.dry_run)
        return lock_probe(&output->lock, intent->slices.first, intent->slices.end, error) &&
               (is_resumed(output) || claim(output, values, intent, error));
    if (!folder_create(folder, error)) return false;
    if (!lock_join(&output->lock, error)) return go_on_read_only(output);
    if (!find_owner(output, error)) return false;
    if (is_resumed(output) ? !claim_restore_parameters(folder, record, intent->resolved, error)
                           : !lock_require_alone(&output->lock, error) || !claim(output, values, intent, error))
        return false;
    lock_release_mutex(&output->lock);
    *values = record->values;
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

/* Changes the record only in memory. */
static bool add_findings(Output *output, Error *error) {
    if (identity_input_touched(&output->record, output->request.scan))
        finding_report((Finding){.code = FINDING_INPUT_TOUCHED},
                       "the input has been written again since this folder was begun, though the pixels that recon "
                       "samples from it agree; unless it was only copied, the slices made before may be out of date, "
                       "and --restart computes them again");
    else
        record_drop_findings(&output->record, FINDING_INPUT_TOUCHED);
    return record_add_findings(&output->record, output->opening_warnings, error);
}

static int missing_slices(const Output *output) {
    return store_count(&output->store, output->slices.first, output->slices.end, SLICE_MISSING);
}

static bool find_progress(Output *output, Error *error) {
    const VolumeShape *now = &output->store.volume.shape, *then = &output->record.shape;
    if (then->slices == 0) return ownership_check_names(&output->store, &output->record, error);
    if (now->slices == then->slices && now->height == then->height && now->width == then->width &&
        now->first_row == then->first_row && now->row_step == then->row_step)
        return store_check(&output->store, output->slices.first, output->slices.end, output->request.pool, error);
    return FAIL(error, STATUS_USAGE,
                "%s/" RECORD_NAME " describes %d slices of %d x %d from row %d, but this run has %d of %d x %d from "
                "row %d; use --restart, or set another output.path",
                output->folder.path, then->slices, then->width, then->height, then->first_row, now->slices, now->width,
                now->height, now->first_row);
}

/* Readers must not go on taking the volume for whole, even if this run gets no further. */
static bool unseal(Output *output, Error *error) {
    const StoreMethods *methods = output->store.format->methods;
    if (!methods->unseal || output->record.shape.slices == 0) return true;
    output->record.complete = false;
    return record_save(&output->folder, &output->record, error) && methods->unseal(&output->store, error);
}

/* The record changes first, so that it never calls a volume complete that is not. */
static bool prepare(Output *output, Error *error) {
    Record *record = &output->record;
    Store *store = &output->store;
    const bool writes = missing_slices(output) > 0;
    if (record->complete && !writes) return true;
    record->shape = store->volume.shape;
    record->complete = false;
    if ((writes && identity_input_touched(record, output->request.scan) && !identity_note_mixed_input(record, error)) ||
        !record_save(&output->folder, record, error))
        return false;
    const int damaged = store_count(store, output->slices.first, output->slices.end, SLICE_DAMAGED);
    if (damaged > 0)
        log_warning("%d of the slices in %s had the wrong size, header or content, and are redone", damaged,
                    output->folder.path);
    return !writes || store->format->methods->prepare(store, output->slices.first, output->slices.end, error);
}

bool output_begin(Output *output, const VolumeShape *shape, Span slices, Error *error) {
    const bool dry_run = output->request.dry_run, finished = output->decision.ownership == FOLDER_FINISHED;
    const bool changes = !dry_run && !output->read_only;
    Record *record = &output->record;
    const Volume volume = record_volume(record, &output->request.settings->output, finished ? &record->shape : shape);
    slices = output->slices = finished ? (Span){0, 0} : slices;
    if (!store_open(&output->store, record->format, &output->folder, &volume, error)) return false;
    if (dry_run && !is_resumed(output)) return true;
    if (finished && output->decision.reason)
        log_info("%s is left alone: %s", output->folder.path, output->decision.reason);
    if (changes && !(lock_slices(&output->lock, slices.first, slices.end, error) && lock_record(output, error)))
        return false;
    if (!find_progress(output, error) || (changes && missing_slices(output) > 0 && !unseal(output, error)) ||
        !add_findings(output, error))
        return false;
    const int done = span_length(slices) - missing_slices(output);
    if (done > 0)
        log_info("resuming: %d of %d slices are already in %s", done, span_length(slices), output->folder.path);
    if (!space_check(&output->store, slices, NULL, dry_run, error)) return false;
    if (!changes) return true;
    output->preview = preview_create(&output->store, error);
    output->rows_written = allocate(volume.shape.slices, sizeof *output->rows_written, error);
    if (!output->preview || !output->rows_written || !prepare(output, error)) return false;
    lock_release_mutex(&output->lock);
    return true;
}

bool output_has_slice(const Output *output, int slice) {
    return output->decision.ownership == FOLDER_FINISHED || store_has(&output->store, slice);
}

int64_t output_bytes_per_slice(const Output *output) {
    return output->store.bytes_per_slice;
}

BlockLayout output_layout(const Output *output, const VolumeShape *shape) {
    const OutputSettings *settings = &output->request.settings->output;
    const Volume volume = record_volume(&output->record, settings, shape);
    return store_layout(volume_format(settings->format), &volume);
}

/* Shows each strip to the preview on its way to the store. */
typedef struct {
    Preview *preview;
    ChunkRow row; /* of plain slices, only the block */
    Strips *strips;
} PreviewTap;

static bool fetch_for_preview(void *source, Strip *strip, Error *error) {
    const PreviewTap *tap = source;
    if (!strips_advance(tap->strips, error)) return false;
    *strip = tap->strips->current;
    preview_note(tap->preview, tap->row, *strip);
    return true;
}

bool output_count_pixels(Output *output, Span slices, PixelCounts counts, Error *error) {
    return store_has(&output->store, slices.first) || counts_write(&output->folder, slices.first, counts, error);
}

/* Plain slices count as a block with one row. */
bool output_write_chunks(Output *output, ChunkRow row, Strips *strips, int64_t clipped, Error *error) {
    Store *store = &output->store;
    const StoreMethods *methods = store->format->methods;
    if (store_has(store, row.block.first)) return true;
    if (!scan_check_unchanged(output->request.scan, error)) return false;
    preview_note(output->preview, row, strips->current);
    PreviewTap tap = {.preview = output->preview, .row = row, .strips = strips};
    Strips tapped = {.current = strips->current, .fetch = fetch_for_preview, .source = &tap};
    if (!(store_has_chunks(store) ? methods->write_chunks(store, row, &tapped, clipped, error)
                                  : methods->write(store, row.block, &tapped, clipped, error)))
        return false;
    if (++output->rows_written[row.block.first] < store->layout.pyramid.row_count) return true;
    store_set_state(store, row.block, clipped);
    output->written += span_length(row.block);
    return true;
}

bool output_write(Output *output, Span slices, Strips *strips, int64_t clipped, Error *error) {
    return output_write_chunks(output, (ChunkRow){.block = slices}, strips, clipped, error);
}

/* It is the preview's. The record keeps it, so that a run with nothing to do reads no voxels. */
static bool find_display_range(Output *output, Error *error) {
    double *range = output->store.display_range;
    json_t *json = output->record.json;
    if (json_unpack(json, "{s:[FF]}", "display_range", &range[0], &range[1]) == 0) return true;
    if (!preview_complete(output->preview, output->request.pool, error)) return false;
    const Contrast contrast = preview_cuts(output->preview)->contrast;
    range[0] = isfinite(contrast.low) ? contrast.low : 0;
    range[1] = isfinite(contrast.high) ? contrast.high : 0;
    return json_object_set_new(json, "display_range", json_pack("[ff]", range[0], range[1])) == 0 || RECORD_FAIL(error);
}

static bool seal(Output *output, Error *error) {
    Store *store = &output->store;
    return (!store_has_chunks(store) || find_display_range(output, error)) &&
           (!store->format->methods->seal || store->format->methods->seal(store, error));
}

/* The report shows the record, so it is written again whenever that changes. */
static bool save_pictures(Output *output, const ScanSummary *scan, bool with_report, Error *error) {
    const Folder *folder = &output->folder;
    Record *record = &output->record;
    if (!record_pack(record, error)) return false;
    const bool changed = record_has_changed(record);
    const bool report =
        with_report && (changed || !folder_has(folder, REPORT_NAME)) && ownership_may_write_report(folder);
    if (!changed && !report && folder_has(folder, PREVIEW_NAME)) return true;
    return preview_save(output->preview, output->request.pool, error) &&
           (!report || report_save(folder, record->json, output->preview, scan, error));
}

/* A complete record stays as it is if it is of another arithmetic, or from before there were findings. */
static bool update_record(Output *output, const RunReport *report, bool complete, Error *error) {
    Record *record = &output->record;
    const bool idle = record->complete && complete && output->written == 0;
    if (idle && (output->decision.ownership == FOLDER_FINISHED || !record_has_findings(record))) return true;
    if (!counts_report(&output->store, report, record, error) || !add_findings(output, error)) return false;
    record->complete = complete;
    return idle ||
           (record_add_measurements(record, report->scan, error) && record_add_residuals(record, report, error) &&
            record_add_process(record, report, output->slices, output->written, error));
}

static bool finish_folder(Output *output, const RunReport *report, Error *error) {
    Store *store = &output->store;
    Record *record = &output->record;
    const int slices = store->volume.shape.slices;
    if (!lock_record(output, error) || !store_check(store, 0, slices, output->request.pool, error)) return false;
    const int missing = store_count(store, 0, slices, SLICE_MISSING);
    if (missing > 0 && !unseal(output, error)) return false;
    if (missing_slices(output) > 0)
        return FAIL(error, STATUS_FAILED,
                    "%d slices in %s were removed or changed during the run; the same command writes them again",
                    missing_slices(output), output->folder.path);
    if (!update_record(output, report, missing == 0, error)) return false;
    if (missing > 0) {
        log_info("%s still lacks %d of %d slices, from other shards", output->folder.path, missing, slices);
        return record_save(&output->folder, record, error);
    }
    return seal(output, error) && sinogram_facts_save(&output->folder, record, report->facts, error) &&
           shift_files_save(&output->folder, record, error) &&
           save_pictures(output, report->scan, record_has_findings(record), error) &&
           record_save(&output->folder, record, error) && ownership_tidy(&output->folder, record, error);
}

bool output_finish(Output *output, const RunReport *report, Error *error) {
    if (!output->read_only) {
        if (!finish_folder(output, report, error)) return false;
        lock_release_mutex(&output->lock);
    }
    return record_report_findings(&output->record, error);
}

bool output_is_complete(const Output *output) {
    return output->record.complete;
}

bool output_has_report(const Output *output) {
    const Folder *folder = &output->folder;
    return output->record.complete && folder_has(folder, REPORT_NAME) && ownership_may_write_report(folder);
}

/* A first run that ends before it has begun to write takes its record back, so that the folder is free for a run with
 * other parameters: those that the message about a full disk suggests, for one. */
static void withdraw(Output *output) {
    Error ignored;
    if (output->made_record && output->record.shape.slices == 0 && lock_acquire_mutex(&output->lock, &ignored) &&
        lock_require_alone(&output->lock, &ignored) && record_load(&output->folder, &output->record, &ignored) &&
        output->record.json && output->record.shape.slices == 0 &&
        folder_remove(&output->folder, PARAMETERS_NAME, &ignored))
        unlinkat(output->folder.handle, RECORD_NAME, 0);
}

void output_close(Output *output) {
    if (!output) return;
    withdraw(output);
    preview_destroy(output->preview);
    free((void *)output->rows_written);
    store_close(&output->store);
    lock_leave(&output->lock);
    record_free(&output->record);
    folder_close(&output->folder);
    free(output);
}
