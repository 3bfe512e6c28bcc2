/* What a run may do with the folder that it finds, and how the folder becomes its own. */
#ifndef RECON_VOLUME_CLAIM_H
#define RECON_VOLUME_CLAIM_H

#include "volume/record.h"

typedef enum {
    CLAIM_VACANT,  /* no run has been here */
    CLAIM_RESUME,  /* the record is this run's */
    CLAIM_REPLACE, /* the record's files must go first: --restart, or output.overwrite with other parameters */
} Claim;

/* Loads the record and decides, or refuses with STATUS_USAGE. It changes nothing, and needs no lock. */
bool claim_examine(const Folder *folder, const OutputRequest *request, Record *record, Claim *claim,
                   Error *error) MUST_CHECK;

/* During the folder's turn: acts on the decision, and leaves this run's record and recon.ini in the folder. */
bool claim_take(const Folder *folder, const OutputRequest *request, Claim claim, const Settled *settled,
                const Settings *resolved, Record *record, Error *error) MUST_CHECK;

/* Before a run's first slice: refuses if a file that it will write exists and is not the `earlier` record's. */
bool claim_check_names(const Folder *folder, const Volume *volume, const Record *earlier, Error *error) MUST_CHECK;

/* The disk space that the record's files take. */
bool claim_count_bytes(const Folder *folder, const Record *record, int64_t *bytes, Error *error) MUST_CHECK;

/* Removes the journal and the partial files of a complete run. */
bool claim_tidy(const Folder *folder, const Record *record, Error *error) MUST_CHECK;

#endif
