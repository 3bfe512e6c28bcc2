/* --scans: one scan a line, as a path and then any SECTION.KEY=VALUE. */
#pragma once

#include "base/heap.h"

typedef struct {
    char *origin;       /* "scans.txt:3" */
    char **assignments; /* without quotes; the first is "input.path=..." */
    int count;
} ScanLine;

typedef struct {
    char folder[MAX_PATH_BYTES]; /* where its relative paths start */
    ScanLine *lines;
    int count;
} ScanList;

/* Checks the form of each line and the names of its keys. */
bool scan_list_read(const char *path, ScanList *list, Heap *heap, Error *error) MUST_CHECK;
