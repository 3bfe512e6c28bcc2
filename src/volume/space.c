#include "volume/space.h"

#include <sys/resource.h>

#include "base/log.h"
#include "volume/ownership.h"

/* Room for the headers of containers, the journals, the record, the preview and the report. */
enum { SMALL_FILE_BYTES = 3 << 20, SMALL_BYTES_PER_SLICE = 320 };

bool space_check(const Store *store, Span slices, const Record *replaced, bool dry_run, Error *error) {
    const Folder *folder = store->folder;
    const int missing = store_count(store, slices.first, slices.end, SLICE_MISSING);
    int64_t reclaimed = store_count(store, slices.first, slices.end, SLICE_DAMAGED) * store->bytes_per_slice;
    if (replaced && !ownership_count_bytes(folder, replaced, &reclaimed, error)) return false;
    const int64_t needed = missing * store->bytes_per_slice, available = folder_free_bytes(folder);
    const int64_t margin = SMALL_FILE_BYTES + (int64_t)SMALL_BYTES_PER_SLICE * missing;
    if (dry_run)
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
                folder->path, store->format->methods->locate(store, slices.first).name.text,
                format_bytes(store->largest_file).text, format_bytes((int64_t)limit.rlim_cur).text);
}
