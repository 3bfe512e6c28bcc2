#include "volume/counts.h"

#include <fcntl.h>
#include <stdlib.h>

#include "base/io.h"
#include "volume/record_findings.h"

/* What was never written reads as zeros, so a scan without such pixels needs no file. */
bool counts_write(const Folder *folder, int slice, PixelCounts counts, Error *error) {
    if (counts.filled + counts.unfillable + counts.opaque + counts.zingers == 0) return true;
    const int file = openat(folder->handle, COUNTS_NAME, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (file < 0) return FOLDER_FAIL(folder, "open", COUNTS_NAME, error);
    /* For NFS, as in journal_start(). This kind of lock stays when another thread closes the file. */
    struct flock entry = {
        .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = slice * (off_t)sizeof counts, .l_len = sizeof counts};
    fcntl(file, F_OFD_SETLK, &entry);
    return folder_close_file(folder, COUNTS_NAME, file, write_at(file, &counts, sizeof counts, entry.l_start), error);
}

static bool add_up(const Store *store, PixelCounts *total, Error *error) {
    Bytes content;
    if (!folder_read(store->folder, COUNTS_NAME, &content, error)) return false;
    const PixelCounts *entries = content.data;
    const int64_t count = min_int64(content.size / (int64_t)sizeof *entries, store->volume.shape.slices);
    for (int slice = 0; slice < count; slice++) {
        if (!store_has(store, slice)) continue;
        total->filled += entries[slice].filled;
        total->unfillable += entries[slice].unfillable;
        total->opaque += entries[slice].opaque;
        total->zingers += entries[slice].zingers;
    }
    free(content.data);
    return true;
}

static Finding counted(FindingCode code, int64_t count) {
    return (Finding){.code = code, .has_value = true, .value = (double)count, .plain_warning = code != FINDING_ZINGERS};
}

static void report_pixels(PixelCounts total, double pixels, double binned_pixels) {
    if (total.filled)
        finding_report(counted(FINDING_BAD_PIXELS, total.filled),
                       "%lld bad pixels (%.3g%% of those in all views) were filled from their neighbours",
                       (long long)total.filled, 100 * (double)total.filled / pixels);
    if (total.unfillable)
        finding_report(counted(FINDING_BAD_PIXELS, total.unfillable),
                       "%lld bad pixels (%.3g%%) have no good neighbour and were taken as open beam; leave them out "
                       "with input.rows, input.columns or input.exclude",
                       (long long)total.unfillable, 100 * (double)total.unfillable / pixels);
    if (total.opaque)
        finding_report(
            counted(FINDING_OPAQUE_PIXELS, total.opaque),
            "%lld pixels (%.3g%%) are opaque and were held at correction.min_transmission, which makes streaks",
            (long long)total.opaque, 100 * (double)total.opaque / binned_pixels);
    if (total.zingers)
        finding_report(counted(FINDING_ZINGERS, total.zingers),
                       "%lld pixels (%.3g%%) were taken for zingers and replaced by the median around them; a higher "
                       "correction.zingers replaces fewer",
                       (long long)total.zingers, 100 * (double)total.zingers / pixels);
}

static void report_voxels(int64_t unusable, double voxels) {
    if (unusable)
        finding_report(counted(FINDING_BAD_PIXELS, unusable),
                       "%lld voxels of the input (%.3g%%) are NaN, infinite or beyond 1e18, and were taken as 0",
                       (long long)unusable, 100 * (double)unusable / voxels);
}

static void report_clipped(const Volume *volume, int64_t clipped) {
    const double voxels = (double)volume->shape.slices * volume->shape.height * volume->shape.width;
    if (clipped > 0)
        finding_report(counted(FINDING_CLIPPED_VOXELS, clipped),
                       "%lld voxels (%.2g%%) lay outside the range %g to %g and were clipped; a wider output.range "
                       "keeps them",
                       (long long)clipped, 100 * (double)clipped / voxels, volume->range[0], volume->range[1]);
}

bool counts_report(const Store *store, const RunReport *report, Record *record, Error *error) {
    if (record->complete || record->clipped >= 0) return true;
    PixelCounts total = {0};
    if (!add_up(store, &total, error)) return false;
    record_drop_findings(record, FINDING_BAD_PIXELS);
    record_drop_findings(record, FINDING_OPAQUE_PIXELS);
    record_drop_findings(record, FINDING_ZINGERS);
    const int slices = store->volume.shape.slices, whole = slices - store_count(store, 0, slices, SLICE_MISSING);
    const double binned_pixels = (double)whole * (double)report->sinogram_pixels;
    const double pixels = binned_pixels * report->binning * report->binning;
    if (record_reads_volume(record->json))
        report_voxels(total.unfillable, pixels);
    else
        report_pixels(total, pixels, binned_pixels);
    record->clipped = store_clipped(store);
    report_clipped(&store->volume, record->clipped);
    return true;
}
