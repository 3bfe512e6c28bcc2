/* recon.json: which run owns a folder, the values that its processes share, and how far it has come. */
#pragma once

#include <jansson.h>

#include "volume/request.h"
#include "volume/store.h"

typedef struct {
    json_t *json;       /* NULL where the folder has no record */
    json_t *stored;     /* a copy of what the folder has; NULL before a new record is saved */
    json_t *provenance; /* as in Volume */
    bool complete;
    const VolumeFormat *format;
    AutoValues values;
    VolumeShape shape; /* no slices until a process has begun to write */
    int64_t clipped;   /* -1 until known */
} Record;

/* Replaces `record`, which is zeroed or in use. One that is damaged or of a newer version is STATUS_USAGE. */
bool record_load(const Folder *folder, Record *record, Error *error) MUST_CHECK;

/* Brings `json` up to date with the other members. */
bool record_pack(Record *record, Error *error) MUST_CHECK;
bool record_has_changed(const Record *record);

/* Packs it, and writes it if it has changed. */
bool record_save(const Folder *folder, Record *record, Error *error) MUST_CHECK;
void record_free(Record *record);

/* Replaces `record` with that of a new run. It takes over `identity`, an object with further members. */
bool record_create(Record *record, const OutputSettings *output, const AutoValues *values, json_t *identity,
                   Error *error) MUST_CHECK;

/* The volume that the record's run writes, if it has this shape. */
Volume record_volume(const Record *record, const OutputSettings *output, const VolumeShape *shape);

/* What one process did. */
bool record_add_process(Record *record, const RunReport *report, Span slices, int written, Error *error) MUST_CHECK;

/* Joins an iterative method's residuals with those of the earlier processes. */
bool record_add_residuals(Record *record, const RunReport *report, Error *error) MUST_CHECK;

/* What was measured of the axis, unless the record has it. `scan` may be NULL. */
bool record_add_measurements(Record *record, const ScanSummary *scan, Error *error) MUST_CHECK;

/* JSON holds only UTF-8, and a path may be any bytes: any other byte reads \xNN here. NULL without memory. */
json_t *record_string(const char *text);

/* JSON's null for a number that is not finite. NULL without memory. */
json_t *record_number(double value);

/* A list, or null if `values` is NULL. NULL without memory. */
json_t *record_numbers(const double *values, int count);

/* Whether the run that it describes read a volume, and no scan. */
bool record_reads_volume(const json_t *json);

/* For a failure of jansson to build a value. */
void record_report_no_memory(Error *error);
#define RECORD_FAIL(error) (record_report_no_memory(error), error_is_failure())
