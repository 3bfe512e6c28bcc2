/* The command line of recon-sample. */
#pragma once

#include "sample.h"

typedef struct {
    Sample sample;
    char scan[MAX_PATH_BYTES]; /* "" when only the truth is wanted; no trailing slash */
    const char *truth;         /* NULL when it is not wanted */
    int truth_row, truth_view, truth_size, threads;
    bool overwrite, help, version;
} Options;

bool options_parse(int argc, char **argv, Options *options, Error *error) MUST_CHECK;
void options_print_help(void);
