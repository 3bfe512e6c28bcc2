/* Splits a list of files into families, each of which is one series of frames. */
#pragma once

#include "scan/formats/images/listing.h"
#include "scan/scan.h"

typedef struct {
    char **paths;
    int count;
    FrameKind kind; /* that its name suggests */
} Family;

typedef struct {
    const FileList *files;
    Family *families;
    int count;
} Families;

/* The length of the words that start every name. They belong to the sample: white_oak_0001 beside white_oak_dark_01 is
 * no flat. */
size_t shared_words(const FileList *files);

/* Of sorted files, whose first `skipped` bytes say nothing of their kind. The caller frees all->families. */
bool find_families(const FileList *files, size_t skipped, Families *all, Error *error) MUST_CHECK;

bool family_pattern(const Families *all, const Family *family, char pattern[MAX_PATH_BYTES], Error *error) MUST_CHECK;

/* The pattern for all families of one kind, or "" if they are not neighbours in the sorted list. */
bool kind_pattern(const Families *all, FrameKind kind, char pattern[MAX_PATH_BYTES], Error *error) MUST_CHECK;
