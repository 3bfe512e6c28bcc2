/* Takes a run from its settings to its slices. */
#pragma once

#include "base/findings.h"
#include "run/destination.h"

typedef struct {
    AutoValues values;
    int64_t bytes;             /* of the whole volume's voxels */
    bool resumed;              /* the values come from an earlier process */
    bool complete, has_report; /* of the output folder; false after a sweep */
    bool found[FINDING_CODES]; /* in the steps of a time series, besides what finding_at() gives */
} RunResult;

/* `start` has the command, the configured resources, the settings and what it shares with other runs. Without a `scan`,
 * it opens its own. */
bool drive_one(const Run *start, const Scan *scan, const Destination *destination, RunResult *result,
               Error *error) MUST_CHECK;

/* One of the command's runs, once for each value of the sweep. */
bool drive_sweep(const Run *start, int number, RunResult *result, Error *error) MUST_CHECK;

/* Whether reading this many rows from all over the detector decodes a large part of the scan. */
bool decodes_much(const Scan *scan, int rows);

/* Widens `range`, which may be NAN, to take in `other`. */
static inline void range_include(double range[2], const double other[2]) {
    range[1] = isnan(range[0]) ? other[1] : fmax(range[1], other[1]);
    range[0] = fmin(range[0], other[0]);
}
