/* What a run tells its output folder about itself: before it starts, and when it ends. */
#pragma once

#include "base/pool.h"
#include "base/span.h"
#include "base/timings.h"
#include "params/auto_values.h"
#include "scan/scan.h"
#include "volume/scan_summary.h"
#include "volume/volume.h"

enum { ARITHMETIC_BYTES = 256 };

/* All that it points to outlives the Output. */
typedef struct {
    const Settings *settings; /* as the user gave them */
    const Settings *stated;   /* the same, with what the scan states filled in */
    const Scan *scan;
    const char *side_files; /* a digest of the contents of the shift files and reconstruction.filter_file */
    /* Gives plan_arithmetic() of the plan with these automatic values. */
    bool (*arithmetic)(void *context, const AutoValues *values, char text[ARITHMETIC_BYTES], Error *error);
    void *context;
    Pool *pool;
    bool sharded; /* --shard was given */
    bool restart;
    bool dry_run; /* every check is made, and nothing is created, locked or removed */
} OutputRequest;

/* What a process has worked out before it computes. */
typedef struct {
    const Settings *resolved;
    VolumeShape shape;        /* without slices for a time series */
    Span slices;              /* its own, perhaps none */
    const ScanSummary *scan;  /* NULL if it was not examined */
    const ViewShifts *shifts; /* NULL without geometry.align */
} RunIntent;

typedef struct {
    const char *const *devices;
    int device_count;
    const Timings *timings;
    const ScanSummary *scan;    /* NULL if it was not examined */
    const SinogramFacts *facts; /* NULL for a volume */
    int64_t sinogram_pixels;    /* after binning */
    int binning;
    int iterations;
    const double *residuals; /* the squared misfit before each iteration, and then the squared data; or NULL */
    double started;          /* clock_seconds() at the start of the run */
} RunReport;
