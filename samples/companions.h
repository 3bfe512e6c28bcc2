/* The text files beside a scan: its parameter file and, if the sample moves, the true shifts. */
#pragma once

#include <stdio.h>

#include "sample.h"

typedef struct {
    const char *scan;
    bool is_series;
    char parameters[MAX_PATH_BYTES];
    char shifts[DIRECTIONS][MAX_PATH_BYTES]; /* "" if the sample does not move that way */
} Companions;

bool companions_name(const Sample *sample, const char *scan, bool is_series, Companions *files,
                     Error *error) MUST_CHECK;
bool companions_write(const Sample *sample, const Companions *files, Error *error) MUST_CHECK;

/* Closes `file`, which is NULL if it did not open. */
bool finish_file(FILE *file, const char *path, Error *error) MUST_CHECK;
