/* Which of the listed files are the frames, and in what order. */
#pragma once

#include "scan/builder.h"
#include "scan/formats/images/listing.h"

/* Leaves the views in `files`, in numeric order. Files that input.flats or input.darks name are left out, and so,
 * with a warning, are strays. A gap in the numbers is refused. So is a mixed folder, which fills `sorting`. */
bool series_choose_views(const InputSettings *input, FileList *files, Sorting *sorting, Error *error) MUST_CHECK;

/* Sorts the flats or darks that `path` gave. Refuses a folder that holds other frames too. */
bool series_choose_references(const char *path, FrameKind kind, FileList *files, Error *error) MUST_CHECK;

/* Patterns for the files in `folder` that are named like flats or darks. */
void series_suggest_references(const char *folder, Sorting *sorting);
