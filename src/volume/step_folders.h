/* The folders of the time steps, inside that of their series. A record that is no series' lists none. */
#pragma once

#include "volume/record.h"
#include "volume/time_step.h"

/* Fills in `complete` and `found` from the step's own record, if it has one. */
bool step_folder_read(const Folder *series, int number, TimeStep *step, Error *error) MUST_CHECK;

/* Refuses if a process is running in a step that the record lists, or its recon.ini has been edited. */
bool step_folders_check(const Folder *series, const Record *record, Error *error) MUST_CHECK;

/* Removes recon's files from those steps, and each folder that is then empty. */
bool step_folders_remove(const Folder *series, const Record *record, Error *error) MUST_CHECK;

/* Warns of folders that pass for steps of the series, and are not among its own. */
bool step_folders_warn_of_others(const Folder *series, const TimeStep *steps, int count, Error *error) MUST_CHECK;
