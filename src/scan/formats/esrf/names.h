/* The names of the EDF files in an ESRF scan folder. */
#pragma once

#include "scan/formats/images/listing.h"

/* N, for a file called `prefix`, then N in four or more digits, then an extension of EDF. Otherwise -1. */
int esrf_number_after(const char *prefix, const char *path);

/* Whether an EDF file is called `word`, with or without a number. */
bool esrf_name_is(const char *word, const char *path);

/* refKKKK_PPPP.edf is raw flat K of the series taken before view P, and refHSTPPPP.edf that series reduced. */
typedef struct {
    int place; /* P; -1 for any other name */
    int frame; /* K; -1 if reduced */
} FlatName;

FlatName esrf_flat_name(const char *path);

/* If all the files have such names, sorts them by P and then K. */
bool esrf_sort_flats(FileList *files);
