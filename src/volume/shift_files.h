/* The shifts of a run with geometry.align: the record's member `shifts`, which all its processes use, and the two text
 * files that users get. */
#pragma once

#include "volume/record.h"

/* Changes the record only in memory. `shifts` is NULL without geometry.align. */
bool record_add_shifts(Record *record, const ViewShifts *shifts, Error *error) MUST_CHECK;

/* Fills in `shifts`, and marks them as known, if the record has them for that many views. */
void record_copy_shifts(const Record *record, ViewShifts *shifts);

bool record_has_shifts(const Record *record);
bool is_shift_file(const char *name);

/* Writes those of the record's files that the folder lacks. */
bool shift_files_save(const Folder *folder, const Record *record, Error *error) MUST_CHECK;
