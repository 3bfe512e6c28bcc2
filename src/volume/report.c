#include "volume/report.h"

bool report_save(const Folder *folder, const json_t *record, const Preview *preview, const ScanSummary *scan,
                 Error *error) {
    (void)record, (void)preview, (void)scan;
    return folder_put(folder, REPORT_NAME, (Bytes){0}, error);
}
