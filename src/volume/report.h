/* report.html: one page about a finished volume, which needs no other file. */
#pragma once

#include <jansson.h>

#include "volume/preview.h"
#include "volume/scan_summary.h"

#define REPORT_NAME "report.html"

/* After preview_save(). `record` is what recon.json will hold, and `scan` may be NULL. A time series has
 * no preview either. */
bool report_save(const Folder *folder, const json_t *record, const Preview *preview, const ScanSummary *scan,
                 Error *error) MUST_CHECK;
