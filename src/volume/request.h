/* What a run tells its output folder about itself: before it starts, and when it ends. */
#pragma once

#include "base/timings.h"
#include "params/auto_values.h"
#include "volume/scan_summary.h"

typedef struct {
    const Settings *settings; /* as the user gave them; outlives the Output */
    const char *fingerprint;  /* of the scan */
    const char *side_files;   /* a digest of the contents of geometry.shifts and reconstruction.filter_file */
    bool sharded;             /* --shard was given */
    bool restart;
    bool dry_run; /* every check is made, and nothing is created, locked or removed */
    /* Scan.views_fingerprint. Other flats, darks or angles count as other parameters, which output.overwrite may
     * replace. */
    const char *views_fingerprint;
} OutputRequest;

typedef struct {
    const char *const *devices;
    int device_count;
    const Timings *timings;
    const ScanSummary *scan; /* NULL if it was not examined */
    double started;          /* clock_seconds() at the start of the run */
} RunReport;
