/* An output folder of recon as the input. Its files are read as any others are, and recon.json says which they are and
 * what they mean. */
#pragma once

#include <jansson.h>

#include "scan/builder.h"
#include "scan/calibration.h"

typedef struct {
    InputSettings input; /* as given, with the keys that the record settles */
    json_t *record;      /* NULL if input.path is neither an output folder nor the voxels in one */
    char folder[MAX_PATH_BYTES];
    bool whole; /* input.path is the folder, and not some of its files */
} Result;

/* Refuses a folder that is unfinished, or that the keys take for something else. result_close() follows either way. */
bool result_find(const InputSettings *given, Result *result, Error *error) MUST_CHECK;

/* Once the views and the angles are there: checks them against the record, and fills in what it states. */
bool result_describe(const Result *result, ScanBuilder *builder, Calibration *calibration, Error *error) MUST_CHECK;
void result_close(Result *result);

/* Where the settings leave it open, the centre and beam of stored sinograms and the units of a stored volume count as
 * given. */
void scan_adopt_origin(const Scan *scan, Settings *settings);
