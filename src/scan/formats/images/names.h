/* File names as text with numbers in it. Files whose names differ only in their numbers form a family. */
#pragma once

#include "base/sizes.h"
#include "scan/scan.h"

/* Orders families; 0 within one. */
int names_compare_families(const char *a, const char *b);

/* By family, then by the value of each number, then by spelling. For qsort() of `char *`. */
int names_compare(const void *a, const void *b);

typedef struct {
    int start, length; /* in the path */
    int64_t value;     /* saturates */
} NameNumber;

/* Number `field` of the path, from 0. False if it has fewer. */
bool name_number(const char *path, int field, NameNumber *number);

/* How many bytes all the paths start with. */
size_t names_common_start(char *const *paths, int count);

/* Whether `numbered` is `path` with the number 1 or 2 added, as in frames.tif and frames@0001.tif. */
bool name_continues(const char *path, const char *numbered);

/* Whether the names differ only in one number that may have decimals, as s_0.75 and s_3 do. Its whole part must vary,
 * since p_1.0001 and p_1.0002 count after the point. `values`, unless NULL, gets the numbers. */
bool names_read_decimals(char *const *paths, int count, double *values);

/* What a file's name, from byte `skipped` on, suggests that it holds. */
FrameKind name_suggests(const char *path, size_t skipped);

/* A pattern for the `count` sorted paths of one family that, where possible, matches none of the `all` others. */
bool names_pattern(char *const *family, int count, char *const *all, int all_count, char pattern[MAX_PATH_BYTES],
                   Error *error) MUST_CHECK;
