/* The TIFF files that a file name, folder or pattern stands for. */
#pragma once

#include "base/heap.h"

typedef enum { LISTED_FILE, LISTED_FOLDER, LISTED_PATTERN } Listed;

typedef struct {
    char **paths;
    int count, capacity;
    Listed how;
    Heap heap; /* of the paths */
} FileList;

/* A regular file that does not start like a TIFF. */
bool is_other_than_tiff(const char *path);

/* Appends at least one file, in no order, to a list that starts zeroed. Hidden files, `._` ones among them, are left
 * out. file_list_release() follows, also after a failure. */
bool file_list_read(const char *path, FileList *list, Error *error) MUST_CHECK;
void file_list_release(FileList *list);

/* The length of the path without a final .tif or .tiff, in any case. */
size_t tiff_stem_length(const char *path);
bool has_tiff_extension(const char *path);
