/* How a folder becomes a run's own: it gets the run's record and recon.ini. Under the folder's mutex. */
#pragma once

#include "volume/ownership.h"

/* For a folder that is vacant or to be replaced. It makes every check before it removes a file, and in a dry run only
 * those. `record` is the folder's before, and the new run's after. */
bool claim_folder(const Folder *folder, const OutputRequest *request, const Decision *decision,
                  const AutoValues *values, const RunIntent *intent, Record *record, Error *error) MUST_CHECK;

/* For a folder that is resumed: writes recon.ini if it is absent. */
bool claim_restore_parameters(const Folder *folder, Record *record, const Settings *resolved, Error *error) MUST_CHECK;
