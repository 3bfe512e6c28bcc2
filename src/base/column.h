/* Text files with one number a line: angles, shifts, filter windows. */
#ifndef RECON_BASE_COLUMN_H
#define RECON_BASE_COLUMN_H

#include "base/error.h"

typedef struct {
    double *values;  /* finite; the caller frees them */
    int count;       /* at least 1 */
    char title[256]; /* the line above the numbers, or "" */
} Column;

/* Any fault, a missing file too, is STATUS_INPUT with the file and line. */
bool column_read(const char *path, Column *column, Error *error) MUST_CHECK;

#endif
