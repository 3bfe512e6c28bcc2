/* The files that another program's keys name. Its relative paths start at the working directory, but an archive has
 * often moved since, together with its parameter file. */
#pragma once

#include "migration/translation.h"

/* Looks for one file of the scan as it is typed, then from the parameter file's folder, then by its last name in that
 * folder. All later paths follow it. */
void locate_scan(Translation *translation, const char *name, const char *typed);

/* The absolute path. */
const char *located(Translation *translation, const char *typed);

/* Carries the path that a key has, and returns whether it has one. */
bool carry_path(Translation *translation, const char *name, const char *key);

/* The folder STEM_recon, so that it is not one of the other program's. */
void carry_output(Translation *translation, const char *name, const char *stem);

/* A text file with a shift for each view, or with a horizontal and a vertical one. Returns whether it has both. */
bool carry_shifts(Translation *translation, const char *name, int binning);
