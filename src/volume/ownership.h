/* What a run may do with the folder that it finds, and how the folder becomes its own. */
#pragma once

#include "volume/record.h"

typedef enum {
    FOLDER_VACANT,  /* no run has been here */
    FOLDER_RESUME,  /* the record is this run's */
    FOLDER_REPLACE, /* the record's files must go first: --restart, or output.overwrite with other parameters */
} Ownership;

/* Loads the record and decides, or refuses with STATUS_USAGE. It changes nothing, and needs no lock. */
bool ownership_decide(const Folder *folder, const OutputRequest *request, Record *record, Ownership *ownership,
                      Error *error) MUST_CHECK;

/* Under the folder's mutex: acts on the decision, and leaves this run's record and recon.ini in the folder. */
bool ownership_take(const Folder *folder, const OutputRequest *request, Ownership ownership, const AutoValues *values,
                    const Settings *resolved, Record *record, Error *error) MUST_CHECK;

/* Before a run's first slice: refuses if a file that it will write exists and is not the `earlier` record's. */
bool ownership_check_names(const Store *store, const Record *earlier, Error *error) MUST_CHECK;

/* The disk space that the record's files take. */
bool ownership_count_bytes(const Folder *folder, const Record *record, int64_t *bytes, Error *error) MUST_CHECK;

/* Removes the journal and the partial files of a complete run. */
bool ownership_tidy(const Folder *folder, const Record *record, Error *error) MUST_CHECK;
