/* Text files that hold one list of numbers: angles, shifts, filter windows. */
#pragma once

#include "base/error.h"

typedef struct {
    double *values;  /* finite; the caller frees them */
    int count;       /* at least 1 */
    char title[256]; /* the line above the numbers, or "" */
} Column;

/* The numbers stand one a line, all on one line, or beside a column that counts the rows.
 * Any fault, a missing file too, is STATUS_INPUT with the file and line. */
bool column_read(const char *path, Column *column, Error *error) MUST_CHECK;

/* The left (0) or right (1) column of a file that must have two. With ANY_SIDE, it is column_read(). */
enum { ANY_SIDE = -1 };
bool column_read_of_two(const char *path, int side, Column *column, Error *error) MUST_CHECK;
