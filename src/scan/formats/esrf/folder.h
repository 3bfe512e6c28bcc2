/* Finds the files of the scan in an ESRF folder, and checks that none is missing. */
#pragma once

#include "scan/formats/esrf/description.h"
#include "scan/formats/images/listing.h"

typedef struct {
    char folder[MAX_PATH_BYTES], name[MAX_PATH_BYTES];
    FileList files; /* all those of the folder, sorted; the list of views borrows their paths */
    EsrfDescription description;
} EsrfFolder;

/* Counts the scans that a folder, or one .info or .xml file, stands for, and keeps the name of one. A scan is such a
 * file with views named after it. One that is named after the folder counts alone. `folder` starts zeroed, and
 * file_list_release() of its files follows. */
int esrf_find_scans(const char *path, EsrfFolder *folder);

/* These fill a zeroed list, for file_list_release(). The views are in order, without the return views. */
bool esrf_list_views(const EsrfFolder *folder, FileList *views, int *return_views, Error *error) MUST_CHECK;

/* The reduced flats, unless there are raw ones from more places. The list may stay empty. */
bool esrf_list_flats(const EsrfFolder *folder, FileList *flats, Error *error) MUST_CHECK;

/* The reduced dark, or else the sum of `*summed` darks. The list may stay empty. */
bool esrf_list_darks(const EsrfFolder *folder, FileList *darks, int *summed, Error *error) MUST_CHECK;
