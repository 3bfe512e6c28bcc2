/* What a run may do with the folder that it finds, and which files there are recon's. */
#pragma once

#include "volume/record.h"

typedef enum {
    FOLDER_VACANT,   /* no run has been here */
    FOLDER_RESUME,   /* the record is this run's */
    FOLDER_FINISHED, /* the same, and the volume is whole; but this process could not add a slice to it */
    FOLDER_REPLACE,  /* the record's files must go first */
} Ownership;

typedef struct {
    Ownership ownership;
    const char *reason; /* for an outcome that the user may not expect; else NULL */
} Decision;

/* Loads the record and decides, or refuses with STATUS_USAGE. It changes nothing, and needs no lock. */
bool ownership_decide(const Folder *folder, const OutputRequest *request, Record *record, Decision *decision,
                      Error *error) MUST_CHECK;

/* Whether the record is complete, and every one of its slices is there. */
bool ownership_is_whole(const Folder *folder, const OutputRequest *request, const Record *record, bool *whole,
                        Error *error) MUST_CHECK;

/* False if report.html is there and is not recon's. */
bool ownership_may_write_report(const Folder *folder);

/* Before a run's first slice: refuses if a file that it will write exists and is not the `earlier` record's. */
bool ownership_check_names(const Store *store, const Record *earlier, Error *error) MUST_CHECK;

/* The disk space that the record's files take. */
bool ownership_count_bytes(const Folder *folder, const Record *record, int64_t *bytes, Error *error) MUST_CHECK;

/* Removes the files of the record's run, but for the record itself and recon.ini. */
bool ownership_remove_files(const Folder *folder, const Record *record, Error *error) MUST_CHECK;

/* Removes the journals and the partial files of a complete run. */
bool ownership_tidy(const Folder *folder, const Record *record, Error *error) MUST_CHECK;
