/* The numbers in a series' file names. */
#pragma once

#include "scan/formats/images/listing.h"

/* Whether a list in the order of names_compare() has that path. */
bool file_list_has(const FileList *sorted, const char *path);

/* Finds the number that counts the frames of one sorted series, orders the files by it, and refuses a gap or a
 * repeat. The files of flats and darks, `claimed`, may fill gaps. A first file with no number stays first. */
bool numbering_check(FileList *files, const FileList *claimed, Error *error) MUST_CHECK;
