/* What an input format provides. format.c lists them. */
#pragma once

#include "scan/builder.h"
#include "scan/calibration.h"

typedef struct {
    double *values; /* NULL where there are none; the caller frees them */
    int count;
    char unit[256];              /* as labelled, or "" */
    char source[MAX_PATH_BYTES]; /* for errors */
    char origin[MAX_PATH_BYTES]; /* for the note, if it differs */
} AngleList;

/* Members after add_views may be NULL, add_named only in a format that recognises input.path alone. A scan may mix
 * formats: the "named" ones serve any key that names this format's file, and the "own" ones read what input.path holds
 * besides its views. */
typedef struct ScanFormat {
    bool needs_trial; /* its library can crash on a damaged file: see trial.h */
    bool (*recognises)(const ScanBuilder *builder, const Location *location);
    bool (*add_views)(ScanBuilder *builder, Error *error);
    bool (*add_named)(ScanBuilder *builder, FrameKind kind, const Location *location, Error *error);
    bool (*read_named_angles)(ScanBuilder *builder, const Location *location, AngleList *list, Error *error);
    /* Adds the flats or darks that were taken before the views or, with `late`, after them. */
    bool (*add_own)(ScanBuilder *builder, FrameKind kind, bool late, Error *error);
    bool (*read_own_angles)(ScanBuilder *builder, AngleList *list, Error *error);
    void (*read_quantities)(ScanBuilder *builder); /* pixel size, energy, distance and Scan.stated */
    /* For a volume, in place of read_quantities. `calibration` starts zeroed. */
    void (*read_calibration)(const ScanBuilder *builder, Calibration *calibration);
    void (*close)(ScanBuilder *builder); /* frees builder->file */
} ScanFormat;

/* NULL, with STATUS_INPUT, for a file in no known format. */
const ScanFormat *scan_format_of(const ScanBuilder *builder, const Location *location, Error *error) MUST_CHECK;
